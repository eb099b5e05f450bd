"""Forecasts issued over a past period, and scored against what was then measured."""

from smogcast.backtest.runner import Backtest, Result, archive_for

__all__ = ["Backtest", "Result", "archive_for"]
