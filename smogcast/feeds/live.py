"""The live services as one Source. They are asked side by side, and each fails alone."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from threading import Event

from smogcast.core.hours import hour_of, iso
from smogcast.core.points import Point
from smogcast.core.tables import AirTable
from smogcast.feeds.air import AirFeed
from smogcast.feeds.cross_check import without_far_off_weather
from smogcast.feeds.deadline import Deadline
from smogcast.feeds.faults import FeedFaultError, nonsense
from smogcast.feeds.feed import Feed
from smogcast.feeds.knmi import ObservationFeed
from smogcast.feeds.open_meteo import WeatherForecastFeed
from smogcast.feeds.peers import peer_forecast
from smogcast.feeds.services import Services
from smogcast.feeds.settings import FeedSettings, Peer
from smogcast.feeds.source import AlreadyStored, FeedReport, Poll

FEEDS: tuple[type[Feed], ...] = (AirFeed, ObservationFeed, WeatherForecastFeed)
FEED_NAMES = tuple(feed.name for feed in FEEDS)

_STALE_AFTER_HOURS = 3

log = logging.getLogger(__name__)


class LiveSource:
    def __init__(self, settings: FeedSettings, state_dir: Path) -> None:
        self._services = Services(settings, state_dir)
        self._feeds = [feed for feed in FEEDS if getattr(settings, feed.name).enabled]
        self._stopped = Event()

    def poll(self, now: datetime, held: AlreadyStored, deadline_seconds: float) -> Poll:
        return self._newest(now, held, deadline_seconds, lambda feed: feed.read())

    def backfill(self, now: datetime, held: AlreadyStored, deadline_seconds: float) -> Poll:
        polls = (_run(feed, lambda feed: feed.backfill()) for feed in self._open(now, held, deadline_seconds))
        return Poll.joined([poll if poll.reports[0].requests else replace(poll, reports=()) for poll in polls])

    def probe(self, now: datetime, held: AlreadyStored, deadline_seconds: float = 20) -> tuple[FeedReport, ...]:
        """A few requests to each feed that is switched on, to see whether it works."""
        return self._newest(now, held, deadline_seconds, lambda feed: feed.probe()).reports

    def peer_forecast(
        self, peer: Peer, points: Sequence[Point], now: datetime, deadline_seconds: float = 20
    ) -> AirTable:
        deadline = Deadline.after(deadline_seconds, now, self._stopped)
        return peer_forecast(peer, points, self._services, deadline, hour_of(now))

    def stop(self) -> None:
        """Ends what is running, from any thread, and whatever is asked later."""
        self._stopped.set()

    def _open(self, now: datetime, held: AlreadyStored, seconds: float) -> list[Feed]:
        deadline = Deadline.after(seconds, now, self._stopped)
        return [feed(self._services, deadline, hour_of(now), held) for feed in self._feeds]

    def _newest(self, now: datetime, held: AlreadyStored, seconds: float, work: Callable[[Feed], None]) -> Poll:
        first, *others = feeds = self._open(now, held, seconds)
        with ThreadPoolExecutor(len(feeds), "feed") as pool:
            beside = [pool.submit(_run, feed, work) for feed in others]
            polls = [_run(first, work), *(future.result() for future in beside)]
        return Poll.joined(without_far_off_weather(list(map(_unless_stale, feeds, polls)), hour_of(now)))


def _run(feed: Feed, work: Callable[[Feed], None]) -> Poll:
    """What one feed brought, with its report."""
    started, fault = time.monotonic(), None
    try:
        with feed.client:
            work(feed)
    except FeedFaultError as error:
        fault = error
    except Exception as error:
        log.exception("Unexpected failure while reading feed %s", feed.name)
        fault = nonsense(feed.client.service.title, f"something that Smogcast cannot handle ({type(error).__name__})")
    poll = feed.result()
    kind, message = (fault.kind, str(fault)) if fault else (None, "")
    newest = None if poll.last_hour is None else min(poll.last_hour, feed.newest)
    report = FeedReport(feed.name, not fault, kind, message, newest, time.monotonic() - started, feed.client.requests)
    return replace(poll, reports=(report,))


def _unless_stale(feed: Feed, poll: Poll) -> Poll:
    """A feed that answers is still not well if its data ended long ago."""
    report, newest = poll.reports[0], poll.reports[0].newest_hour
    if not report.ok or (newest is not None and newest >= feed.newest - _STALE_AFTER_HOURS):
        return poll
    lack = "has no recent values" if newest is None else f"has no values after {iso(newest)}"
    message = f"{feed.client.service.title} {lack}. If that lasts, check this machine's clock and the feed's url."
    return replace(poll, reports=(replace(report, ok=False, error_kind="no_data", message=message),))
