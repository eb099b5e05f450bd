"""The time that a piece of work may take."""

import time
from dataclasses import dataclass, field, replace
from datetime import datetime
from threading import Event
from typing import Self


@dataclass(frozen=True)
class Deadline:
    ends: float  # on the monotonic clock
    _clock_offset: float
    _stopped: Event = field(default_factory=Event)

    @classmethod
    def after(cls, seconds: float, now: datetime, stopped: Event | None = None) -> Self:
        """Setting `stopped` ends it early."""
        started = time.monotonic()
        return cls(started + seconds, now.timestamp() - started, stopped or Event())

    @property
    def remaining(self) -> float:
        return 0.0 if self._stopped.is_set() else max(self.ends - time.monotonic(), 0.0)

    def clock(self) -> float:
        """Seconds since 1970 on the caller's clock, which may be simulated."""
        return time.monotonic() + self._clock_offset

    def within(self, seconds: float) -> Self:
        return replace(self, ends=min(self.ends, time.monotonic() + seconds))

    def wait(self, seconds: float) -> bool:
        """False, at once, if no time would be left afterwards."""
        return seconds < self.remaining and not self._stopped.wait(seconds)
