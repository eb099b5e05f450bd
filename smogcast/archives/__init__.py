"""Reads RIVM's and KNMI's history files."""

from smogcast.archives.loading import load_archive

__all__ = ["load_archive"]
