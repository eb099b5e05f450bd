"""A source that plays a history back, for replays and the demo."""

from collections.abc import Callable, Mapping
from datetime import datetime

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import REACH_HOURS, Hour, hour_of
from smogcast.core.quantities import Floats
from smogcast.core.tables import air_table_of, weather_table_of
from smogcast.core.weather_forecast import WeatherForecast, WeatherKind
from smogcast.feeds.source import AlreadyStored, FeedReport, Poll
from smogcast.inputs.weather_ahead import weather_ahead
from smogcast.inputs.windows import HISTORY_HOURS


class ArchiveSource:
    """Hands out no measurement of an hour after the clock, except as the labelled stand-in for a weather forecast."""

    def __init__(
        self,
        between: Callable[[Hour, Hour], History],
        weather: WeatherKind,
        error_size: float = 1,
        weather_forecasts: Mapping[Hour, WeatherForecast] = {},
    ) -> None:
        self._weather_forecasts = weather_forecasts
        self._between, self._weather, self._error_size = between, weather, error_size

    def poll(self, now: datetime, held: AlreadyStored, deadline_seconds: float) -> Poll:
        hour = hour_of(now)
        newest_held = held.history and _newest(held.history.air, held.history.first)
        with_future = self._between(newest_held or hour - HISTORY_HOURS, hour + REACH_HOURS)
        past = with_future.between(with_future.first, hour)
        weather_forecast = weather_ahead(self._weather, with_future, hour, self._error_size, self._weather_forecasts)
        reports = [
            _report("luchtmeetnet", past.air, past.first, hour),
            _report("knmi", past.weather, past.first, hour),
        ]
        return Poll(
            stations=past.stations,
            air=air_table_of(past.air, past.codes, past.first),
            observed=weather_table_of(past.weather, past.first),
            modelled=weather_table_of(weather_forecast.values, hour + 1),
            weather_kind=weather_forecast.kind,
            reports=tuple(reports),
        )

    def backfill(self, now: datetime, held: AlreadyStored, deadline_seconds: float) -> Poll:
        return Poll()


def _report(feed: str, grid: Floats, first: Hour, hour: Hour) -> FeedReport:
    newest = _newest(grid, first)
    if newest == hour:
        return FeedReport(feed, ok=True, newest_hour=newest)
    return FeedReport(feed, False, "no_data", "The archive has nothing for this hour.", newest)


def _newest(grid: Floats, first: Hour) -> Hour | None:
    return next((first + row for row in reversed(range(len(grid))) if not np.isnan(grid[row]).all()), None)
