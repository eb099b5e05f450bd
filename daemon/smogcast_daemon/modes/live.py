"""`smogcast run`: the service on the real clock, with the live feeds and the alert receivers."""

import logging
import socket
from collections.abc import Callable, Mapping
from datetime import UTC, datetime

from smogcast.feeds.live import LiveSource
from smogcast.store import Store
from smogcast.support.errors import FeedError, NoDataError, SmogcastError
from smogcast_daemon.alerts.delivery import Delivery, DeliveryStats
from smogcast_daemon.cycle.cycle import Cycle
from smogcast_daemon.cycle.feed_health import NO_NETWORK
from smogcast_daemon.cycle.state_folder import claimed
from smogcast_daemon.runtime.service import Service
from smogcast_daemon.settings.loading import Settings
from smogcast_daemon.web.server import listen_on

_FIXED_AT_START = ("state_dir", "listen")
_FLUSH_SECONDS = 30

log = logging.getLogger(__name__)


def run_forever(read_settings: Callable[[], Settings]) -> None:
    settings = read_settings()
    with claimed(settings.state_dir, "live") as store, listen_on(*settings.host_and_port) as listener:
        LiveService(settings, store, read_settings).serve(listener)


def run_once(settings: Settings) -> None:
    """Raises SmogcastError if no forecast went out, a step failed, or no feed answered."""
    with claimed(settings.state_dir, "live") as store:
        cycle = _live_cycle(settings, store, LiveSource(settings.feeds, settings.state_dir))
        delivery = Delivery(settings.alerts, store, lambda: cycle.snapshot)
        cycle.run(_now())
        delivery.start()
        try:
            delivery.wake()
            cycle.follow_up(_now())
            delivery.wake()
            if not delivery.flush(_FLUSH_SECONDS):
                log.warning("Some alerts could not be delivered. They are kept for the next run.")
        finally:
            delivery.stop()
    if cycle.intake.health.offline:
        raise FeedError(NO_NETWORK)
    if cycle.snapshot.forecast is None:
        raise NoDataError(f"There is no forecast. {cycle.snapshot.reason}")
    if cycle.failures:
        raise SmogcastError(cycle.failures[0])


class LiveService(Service):
    def __init__(self, settings: Settings, store: Store, read_settings: Callable[[], Settings]) -> None:
        self._read_settings = read_settings
        self._source = LiveSource(settings.feeds, settings.state_dir)
        super().__init__(_live_cycle(settings, store, self._source), _now)
        self._delivery = self._delivery_for(settings)

    def serve(self, listener: socket.socket) -> None:
        self._delivery.start()
        try:
            super().serve(listener)
        finally:
            self._delivery.stop()

    def reload(self) -> None:
        old, new = self.cycle.settings, self._read_settings()
        for key in _FIXED_AT_START:
            if getattr(new, key) != getattr(old, key):
                log.warning("A new '%s' takes effect at the next restart.", key)
        new = new.model_copy(update={key: getattr(old, key) for key in _FIXED_AT_START})
        source, delivery = LiveSource(new.feeds, new.state_dir), self._delivery_for(new)
        self.cycle.reconfigure(new, source)
        self._delivery.stop()
        self._source, self._delivery = source, delivery
        delivery.start()

    def interrupt(self) -> None:
        self._source.stop()

    def published(self) -> None:
        self._delivery.wake()
        super().published()

    def delivery_stats(self) -> Mapping[str, DeliveryStats]:
        return self._delivery.stats()

    def _delivery_for(self, settings: Settings) -> Delivery:
        return Delivery(settings.alerts, self.cycle.store, lambda: self.cycle.snapshot)


def _live_cycle(settings: Settings, store: Store, source: LiveSource) -> Cycle:
    stations = "all" if settings.all_stations else len(settings.stations)
    log.info(
        "Starting. Stations: %s. Places: %d. The state is in %s.",
        stations,
        len(settings.places),
        settings.state_dir,
    )
    return Cycle(settings, "live", store, source, _now())


def _now() -> datetime:
    return datetime.now(UTC)
