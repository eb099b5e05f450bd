"""Scores each issued forecast as measurements arrive, and recalibrates the intervals from that record."""

from smogcast_daemon.scorecard.card import Scorecard

__all__ = ["Scorecard"]
