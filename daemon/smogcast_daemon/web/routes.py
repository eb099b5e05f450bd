"""The addresses of the page and the API."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from flask import Blueprint

if TYPE_CHECKING:
    from smogcast_daemon.snapshot import Snapshot


def blueprint(get_snapshot: Callable[[], Snapshot]) -> Blueprint:
    return Blueprint("web", __name__)
