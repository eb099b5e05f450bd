"""Fitting, searching and studying models with torch."""
