"""The running service around a cycle: schedule, HTTP, delivery, signals and systemd's watchdog."""

import logging
import signal
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime

from smogcast.core.hours import iso
from smogcast.support.errors import SmogcastError
from smogcast_daemon.alerts.delivery import DeliveryStats
from smogcast_daemon.cycle.cycle import Cycle
from smogcast_daemon.runtime.heap import collect_garbage, return_freed_memory
from smogcast_daemon.runtime.schedule import Schedule
from smogcast_daemon.runtime.signals import STOPS, caught_signals
from smogcast_daemon.runtime.systemd import notify, watchdog_seconds
from smogcast_daemon.runtime.work_loop import WorkLoop
from smogcast_daemon.web.metrics import Metrics
from smogcast_daemon.web.server import create_app, serving

CLOCK_CHECK_SECONDS = 30
STOP_SECONDS = 15

log = logging.getLogger(__name__)


class Service:
    """The main thread only watches; the work loop does the work. Subclasses add what reaches the outside world."""

    def __init__(self, cycle: Cycle, clock: Callable[[], datetime]) -> None:
        self.cycle = cycle
        self.metrics = Metrics(lambda: cycle.snapshot, self.delivery_stats)
        self._loop = WorkLoop(cycle, clock, self._try_reload, self.published)
        self._schedule = Schedule(lambda: self._loop.ask("cycle"))

    def serve(self, listener: socket.socket) -> None:
        """Returns after SIGTERM or Ctrl-C."""
        app = create_app(lambda: self.cycle.snapshot, self.metrics)
        with (
            caught_signals(*STOPS, signal.SIGHUP) as signals,
            serving(app, listener, lambda: self.cycle.settings) as address,
        ):
            log.info("The page is at %s, with /metrics, /healthz and /api/v1/.", address)
            notify("READY=1")
            self._schedule.start(self.cycle.settings.cycle_minute)
            self._loop.ask("cycle")
            self._loop.start()
            try:
                self._watch(signals)
            finally:
                notify("STOPPING=1")
                self._schedule.stop()
                self.cycle.stopping = True
                self.interrupt()
                self._loop.ask("stop")
                self._loop.join(STOP_SECONDS)
        log.info("Stopped.")

    def reload(self) -> None:
        """Takes up changed settings, or raises SmogcastError and changes nothing."""

    def interrupt(self) -> None:
        """Ends what is waiting for the network."""

    def delivery_stats(self) -> Mapping[str, DeliveryStats]:
        return {}

    def published(self) -> None:
        snapshot = self.cycle.snapshot
        status = f"Forecast issued at {iso(snapshot.forecast.issued)}" if snapshot.forecast else snapshot.reason
        notify(f"STATUS={status}")
        self.metrics.parts()  # so that no scrape has to wait for the large part
        collect_garbage()

    def _watch(self, signals: socket.socket) -> None:
        ping_seconds = watchdog_seconds()
        signals.settimeout(min(ping_seconds or CLOCK_CHECK_SECONDS, CLOCK_CHECK_SECONDS))
        while self._loop.is_alive():
            if ping_seconds and self._loop.healthy:
                notify("WATCHDOG=1")
            self._schedule.follow_clock()
            return_freed_memory()  # what visitors have left
            with suppress(TimeoutError):
                if signals.recv(1)[0] != signal.SIGHUP:
                    return
                self._loop.ask("reload")
        raise SmogcastError("The work loop has ended on a fault in Smogcast. Please report the log above.")

    def _try_reload(self) -> None:
        notify("RELOADING=1")
        try:
            self.reload()
        except SmogcastError as error:
            log.error("The settings were not reloaded, and the old ones still hold. %s", error)
            self.cycle.note_problem("settings", str(error))
        else:
            log.info("Reloaded.")
            self.cycle.note_problem("settings", "")
            self._schedule.set_minute(self.cycle.settings.cycle_minute)
        notify("READY=1")
