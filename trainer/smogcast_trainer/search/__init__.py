"""Searching for a model's options, with validation that respects time."""
