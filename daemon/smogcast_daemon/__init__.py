"""The hourly service: its cycle, alert episodes and outputs."""
