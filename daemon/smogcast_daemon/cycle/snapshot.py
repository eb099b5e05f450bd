"""The immutable result of the last cycle. Metrics, page, API and MQTT read nothing else."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from smogcast.core.hours import Hour, hour_of

if TYPE_CHECKING:
    from smogcast.core.history import History
    from smogcast.core.points import Point
    from smogcast.core.weather_forecast import WeatherForecast
    from smogcast.feeds.source import ErrorKind
    from smogcast.forecast.forecast import Forecast
    from smogcast.forecast.past import Past
    from smogcast.forecast.summary import Summary
    from smogcast.model.registry import Verdict
    from smogcast.model.runner import Model
    from smogcast.quality.screened import Screened, SetAside
    from smogcast.store import Mode
    from smogcast_daemon.alerts import AlertStatus
    from smogcast_daemon.scorecard import Scorecard

Cause: TypeAlias = Literal["", "starting", "no_network", "feeds_down", "no_recent_data", "no_stations", "failed"]
Outcome: TypeAlias = Literal["forecast", "no_data", "failed"]

MEASURED_HOURS = 48
# A forecast is due every hour, so at this age two have been missed.
STALE_AFTER_HOURS = 3


@dataclass(frozen=True)
class FeedHealth:
    name: str
    ok: bool
    message: str = ""  # why the last poll failed
    newest_hour: Hour | None = None  # of the data itself, so that a feed that repeats an old hour looks old
    last_success: datetime | None = None
    seconds: float = 0.0
    errors: Mapping[str, int] = field(default_factory=dict)  # by kind, since the start
    error_kind: ErrorKind | None = None  # of the last poll's failure
    unused_weather: Mapping[str, str] = field(default_factory=dict)  # by variable: why the model does without it


@dataclass(frozen=True)
class ModelInfo:
    name: str = "baseline"
    source: Literal["shipped", "promoted", "file", "none"] = "none"
    trained_to: Hour | None = None
    problem: str = ""  # why the model that should serve does not
    verdict: Verdict | None = None  # the retrain gate's last


@dataclass(frozen=True)
class Snapshot:
    """Before the first cycle ends there is one too, with no forecast and a `reason`."""

    mode: Mode
    clock: datetime  # when the cycle began; simulated in a replay or demo
    stations: tuple[Point, ...] = ()  # the user's, in the user's order, as far as they are known
    forecast: Forecast | None = None  # the user's selection of `network`: its points are `stations`
    reason: str = ""  # why there is no forecast
    reason_code: Cause = ""  # the same, for those who translate it
    measured: History | None = None  # what is believed of the last MEASURED_HOURS, at the user's stations
    set_aside: tuple[SetAside, ...] = ()  # the other readings of those hours and stations
    past: Past | None = None  # the last days at `stations`, with estimates where nothing was measured
    summary: Summary | None = None  # of `forecast`, as of its issue hour
    network: Forecast | None = None  # the cycle's one forecast: every station, and the user's places
    screened: Screened | None = None  # the whole network's HISTORY_HOURS up to the cycle's hour
    # With these two, any other place can be forecast as the cycle would have done it.
    served_by: Model | None = None  # None is the baseline
    weather_forecast: WeatherForecast | None = None
    feeds: tuple[FeedHealth, ...] = ()
    alerts: AlertStatus | None = None
    scorecard: Scorecard | None = None
    model: ModelInfo = ModelInfo()
    problems: Mapping[str, str] = field(default_factory=dict)  # by step: what failed in this cycle, other than feeds
    timings: Mapping[str, float] = field(default_factory=dict)  # seconds by step
    cycles: Mapping[str, int] = field(default_factory=dict)  # by outcome, since the start
    last_issued: Hour | None = None  # of the newest forecast ever published from this state folder
    last_success: datetime | None = None  # when that was
    # What others have worked out from it. It goes when the snapshot does, and no copy inherits it.
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def with_readings(self, screened: Screened, codes: Sequence[str]) -> Snapshot:
        """With the network's screened history, and the newest part of it at the user's stations, `codes`."""
        hour, own = screened.believed.last, set(codes)
        measured = screened.believed.known_at(hour, MEASURED_HOURS).select(codes)
        set_aside = tuple(one for one in screened.set_aside(hour - MEASURED_HOURS + 1) if one.station in own)
        return replace(self, screened=screened, measured=measured, set_aside=set_aside)

    def now(self) -> datetime:
        """What to measure ages against: the wall clock when live, else the simulated one."""
        return datetime.now(UTC) if self.mode == "live" else self.clock

    def current_forecast(self) -> Forecast | None:
        """The forecast, unless it has gone stale."""
        fresh = self.forecast and hour_of(self.now()) - self.forecast.issued < STALE_AFTER_HOURS
        return self.forecast if fresh else None

    @property
    def outcome(self) -> Outcome:
        if self.problems.keys() & {"poll", "history", "forecast", "csv"}:
            return "failed"
        return "forecast" if self.forecast else "no_data"
