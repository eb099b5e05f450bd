"""Fills a folder with history that `load_archive` reads."""

from smogcast.feeds.fetching.fetch import fetch_history
from smogcast.feeds.fetching.job import Outcome

__all__ = ["Outcome", "fetch_history"]
