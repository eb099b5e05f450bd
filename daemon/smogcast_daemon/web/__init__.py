"""The page and the JSON API."""

from smogcast_daemon.web.routes import blueprint

__all__ = ["blueprint"]
