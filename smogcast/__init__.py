"""Hourly 24-hour air quality forecasts for Dutch monitoring stations."""

import os

__version__ = "0.1.0"

# onnxruntime reads this when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
