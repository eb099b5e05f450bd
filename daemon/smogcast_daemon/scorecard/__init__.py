"""Scores each issued forecast as measurements arrive, and recalibrates the intervals from that record."""
