"""What the cycle asks of a source of data, whether that is the live services or an archive."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal, Protocol, Self, TypeAlias, get_args

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import Hour
from smogcast.core.points import Place, Station
from smogcast.core.tables import AirTable, WeatherTable, air_rows, weather_rows, weather_values
from smogcast.core.weather_forecast import WeatherKind

# In a table of weather: the provider has taken this value back. Providers' own codes for that are this or lower.
WITHDRAWN = -999.0
# While the weather forecast cannot be fetched, the last one is used for this long.
FORECAST_KEEPS_HOURS = 6

ErrorKind: TypeAlias = Literal[
    "unreachable", "timeout", "rate_limited", "refused", "server_error", "bad_request", "bad_reply", "no_data"
]
ERROR_KINDS: tuple[ErrorKind, ...] = get_args(ErrorKind)


@dataclass(frozen=True)
class AlreadyStored:
    """What the caller has already, so that a source asks only for the rest."""

    codes: tuple[str, ...]  # the user's stations
    stations: tuple[Station, ...] = ()  # every known station, the model's included
    history: History | None = None  # the last 28 days or more; its weather may include modelled hours
    notes: Mapping[str, str] = field(default_factory=dict)  # every Poll.notes so far, the later replacing the earlier
    places: tuple[Place, ...] = ()  # the user's


@dataclass(frozen=True)
class FeedReport:
    """How one feed did. A feed that is not `ok` may still have given part of its data."""

    name: str
    ok: bool
    error_kind: ErrorKind | None = None
    message: str = ""  # the cause and the cure, free of secrets
    newest_hour: Hour | None = None  # of the values in this poll; for a forecast, at most the current hour
    seconds: float = 0.0
    requests: int = 0
    unused_weather: Mapping[str, str] = field(default_factory=dict)  # by variable: why it is not believed


@dataclass(frozen=True)
class Poll:
    """What a source brought. No table has a key twice, and only `modelled` has hours that have not ended."""

    stations: tuple[Station, ...] = ()  # new or better described; every station in `air` is here or was held
    air: AirTable = field(default_factory=air_rows)  # a plausible value, or NaN if withdrawn
    observed: WeatherTable = field(default_factory=weather_rows)  # see WITHDRAWN; NaN is no news
    modelled: WeatherTable = field(default_factory=weather_rows)  # past and future hours; observations outrank them
    weather_kind: WeatherKind = "none"  # what the future hours of `modelled` are
    reports: tuple[FeedReport, ...] = ()  # one for each feed that was asked
    notes: Mapping[str, str] = field(default_factory=dict)  # store these with the data, in one transaction
    more: bool = False  # `backfill` has work left: call it again in a minute or so

    @classmethod
    def joined(cls, polls: Sequence["Poll"]) -> Self:
        """Of feeds that bring different things."""
        return cls(
            stations=tuple(station for poll in polls for station in poll.stations),
            air=np.concatenate([poll.air for poll in polls]),
            observed=np.concatenate([poll.observed for poll in polls]),
            modelled=np.concatenate([poll.modelled for poll in polls]),
            weather_kind=next((poll.weather_kind for poll in polls if poll.weather_kind != "none"), "none"),
            reports=tuple(report for poll in polls for report in poll.reports),
            notes={name: note for poll in polls for name, note in poll.notes.items()},
            more=any(poll.more for poll in polls),
        )

    @cached_property
    def last_hour(self) -> Hour | None:
        """Of any value that it has."""
        hours = [self.air["hour"][~np.isnan(self.air["value"])]]
        hours += [one["hour"][(weather_values(one) > WITHDRAWN).any(axis=1)] for one in (self.observed, self.modelled)]
        return max((int(some.max()) for some in hours if len(some)), default=None)


class Source(Protocol):
    """Neither method raises for a feed's fault, or outlasts its deadline by more than a moment."""

    def poll(self, now: datetime, held: AlreadyStored, deadline_seconds: float) -> Poll:
        """The newest hours and the weather forecast: what the forecast of this hour waits for."""

    def backfill(self, now: datetime, held: AlreadyStored, deadline_seconds: float) -> Poll:
        """Older hours that are lacking. Call it after the forecast has gone out, with what is held by then."""
