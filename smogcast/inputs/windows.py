"""The one window builder, for training, backtests and the live cycle. It reads nothing after the issue hour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from smogcast.core.calendar import CALENDAR, calendar_features
from smogcast.core.history import History
from smogcast.core.hours import DAY, LOOKBACK_HOURS, Hour
from smogcast.core.points import STATION_KINDS, WEATHER_SITES, Place, Point
from smogcast.core.quantities import POLLUTANTS, WEATHER, Bools, Floats, Ints, missing
from smogcast.inputs.layout import FULL_LAYOUT, WindowLayout
from smogcast.inputs.surroundings import SURROUNDINGS, surroundings
from smogcast.quality.screen import CONTEXT_HOURS

# An instrument that has been silent for longer than this counts as removed.
RETIRED_AFTER_HOURS = 60 * DAY
# What to read and screen before an issue hour.
HISTORY_HOURS = RETIRED_AFTER_HOURS + CONTEXT_HOURS

# The columns that describe a point. A place has no flag among its KINDS.
POSITION = slice(0, 2)  # km east and north
KINDS = slice(POSITION.stop, POSITION.stop + len(STATION_KINDS))
AROUND = slice(KINDS.stop, KINDS.stop + SURROUNDINGS)
LEVELS = ("week", "month", "days")  # two means, and the days of data that the longer one rests on
WEATHER_LEVELS = ("wind_east", "wind_north", "wind_speed", "temperature", "radiation", "rain")

# Keeps one night of fireworks out of a station's usual level.
_LEVEL_CAP = 200
# A mean of fewer values is no usual level.
_LEVEL_HOURS, _PROFILE_DAYS, _WEATHER_SHARE = DAY, 3, 0.7

Array = TypeVar("Array")


class Window(NamedTuple, Generic[Array]):
    """A model's inputs in physical units, as numpy arrays or tensors. Missing values are NaN, which is the mask."""

    air: Array  # issue, past hour, station, pollutant; the last hour is the issue hour
    levels: Array  # issue, station, pollutant, LEVELS
    profile: Array  # issue, target, lead 1 to 24, pollutant: the month's mean for the lead's hour of the day
    weather: Array  # issue, past hour and lead, weather site, variable
    weather_levels: Array  # issue, (week, month), WEATHER_LEVELS: the national weather that made the `levels`
    weather_error: Array  # issue: 0 if the future weather is exact, 1 for a typical forecast
    calendar: Array  # issue, past hour and lead, calendar feature
    sites: Array  # station, POSITION and KINDS
    surroundings: Array  # station, SURROUNDINGS
    targets: Array  # issue, target: positions on the station axis, which mean nothing for a place
    points: Array  # issue, target, POSITION and KINDS and AROUND
    leads: Array  # 0, 1, …: as many as are wanted. A model may give more


BY_TARGET = ("profile", "targets", "points")  # the fields whose second axis is the target
STATION_AXES = {"air": 2, "levels": 1, "sites": 0, "surroundings": 0}


def with_stations(window: Window[np.ndarray], positions: Ints) -> Window[np.ndarray]:
    """Only these stations. The caller renumbers the targets."""
    return window._replace(**{name: getattr(window, name).take(positions, axis) for name, axis in STATION_AXES.items()})


@dataclass
class Withheld:
    """Hides measurements, to imitate late feeds, outages and new installations. Axes: issue, station, pollutant."""

    newest: Ints  # how many of the newest hours are hidden
    reach: Ints  # how many hours back from the issue hour anything is known
    holes: Bools | None = None  # like `Window.air`: single hours between those

    @classmethod
    def nothing(cls, issues: int, stations: int) -> Self:
        shape = (issues, stations, len(POLLUTANTS))
        return cls(np.zeros(shape, np.int64), np.full(shape, LOOKBACK_HOURS))


class WindowBuilder:
    """Builds windows for any issue hour from `first` to `last`, in time that does not depend on the look-back.

    `history` is screened.
    """

    def __init__(self, history: History, first: Hour, last: Hour, layout: WindowLayout = FULL_LAYOUT) -> None:
        self.history, self.layout = history, layout
        # Whole days, with a spare one so that every running sum has a row before its span.
        days = -(-(last - first + 1 + LOOKBACK_HOURS) // DAY) + 1
        self._origin = last + 1 - days * DAY
        span = history.between(self._origin, last)
        self._air, self._weather = span.air, span.weather
        columns = [CALENDAR.index(name) for name in layout.calendar]
        self._calendar = calendar_features(self._origin, last + layout.reach)[:, columns]
        capped = np.minimum(self._air, _LEVEL_CAP)
        self._hourly, self._by_clock = _RunningMeans(capped), _RunningMeans(capped, step=DAY)
        self._national = _RunningMeans(_national_weather(span.weather))
        self._stations = described(history.stations)

    def build(
        self,
        issues: Ints,
        targets: Ints,
        weather_ahead: Floats,
        weather_error: Floats,
        withheld: Withheld | None = None,
    ) -> Window[np.ndarray]:
        """`targets` is (issue, target). `weather_ahead` is (issue, lead, weather site, variable), however long."""
        layout, rows = self.layout, issues - self._origin
        past = rows[:, None] + np.arange(1 - layout.past_hours, 1)
        air, waiting = self._air[past], self.history.waiting(issues)
        air[:, -1][waiting] = np.nan
        if withheld is None:
            withheld = Withheld.nothing(len(issues), len(self._stations))
        else:
            _hide(air, withheld)

        # Each series is known in the rows after `start`, up to and including `stop`.
        start = rows[:, None, None] - np.minimum(withheld.reach, layout.level_hours)
        stop = np.maximum(rows[:, None, None] - np.maximum(withheld.newest, waiting), start)
        series = np.arange(self._air[0].size).reshape(self._air.shape[1:])
        week, _ = self._hourly.over(np.clip(rows[:, None, None] - 7 * DAY, start, stop), stop, series, _LEVEL_HOURS)
        month, hours = self._hourly.over(start, stop, series, _LEVEL_HOURS)
        return Window(
            air=air,
            levels=np.stack([week, month, hours / DAY], axis=-1, dtype=np.float32),
            profile=self._profile(rows, targets, start, stop, series),
            weather=self._weather_around(past, weather_ahead),
            weather_levels=self._weather_levels(rows),
            weather_error=weather_error,
            calendar=self._calendar[rows[:, None] + np.arange(1 - layout.past_hours, layout.reach + 1)],
            sites=self._stations[:, : KINDS.stop].copy(),
            surroundings=self._stations[:, AROUND].copy(),
            targets=targets,
            points=self._stations[targets],
            leads=np.arange(layout.reach),
        )

    def for_points(
        self,
        issued: Hour,
        points: Sequence[Point],
        weather_ahead: Floats,
        noisy: bool,
        withheld: Withheld | None = None,
    ) -> Window[np.ndarray]:
        """One issue, for any mix of places and the history's stations."""
        is_place = np.array([isinstance(point, Place) for point in points], np.bool_)
        targets = np.zeros((1, len(points)), np.int64)
        targets[0, ~is_place] = self.history.positions([point.code for point in points if not isinstance(point, Place)])
        window = self.build(np.array([issued]), targets, weather_ahead[None], np.array([noisy], np.float32), withheld)
        window.profile[0, is_place] = np.nan
        window.points[0, is_place] = described([point for point in points if isinstance(point, Place)])
        return window

    def _profile(self, rows: Ints, targets: Ints, start: Ints, stop: Ints, series: Ints) -> Floats:
        valid = (rows[:, None] + np.arange(1, DAY + 1))[:, None, :, None]

        def same_clock_hour(bound: Ints) -> Ints:
            row = np.take_along_axis(bound, targets[..., None], axis=1)[:, :, None]
            return np.asarray(row - (row - valid) % DAY)

        own = series[targets][:, :, None]
        return self._by_clock.over(same_clock_hour(start), same_clock_hour(stop), own, _PROFILE_DAYS)[0]

    def _weather_around(self, past: Ints, ahead: Floats) -> Floats:
        layout, ahead = self.layout, ahead[:, : self.layout.reach]
        unknown = missing(len(past), layout.reach - ahead.shape[1], *ahead.shape[2:])
        weather = np.concatenate([self._weather[past], ahead, unknown], axis=1)
        if (layout.weather_sites, layout.weather) == (FULL_LAYOUT.weather_sites, FULL_LAYOUT.weather):
            return weather
        sites = [list(WEATHER_SITES).index(site) for site in layout.weather_sites]
        return weather.take(sites, axis=2).take([WEATHER.index(name) for name in layout.weather], axis=3)

    def _weather_levels(self, rows: Ints) -> Floats:
        stop, spans = rows[:, None, None], np.array([[7 * DAY], [self.layout.level_hours]])
        return self._national.over(stop - spans, stop, np.arange(len(WEATHER_LEVELS)), _WEATHER_SHARE * spans)[0]


def described(points: Sequence[Point]) -> Floats:
    """(point, POSITION and KINDS and AROUND). Without coordinates, the position and the surroundings are NaN."""
    rows = missing(len(points), AROUND.stop)
    for row, point in zip(rows, points, strict=True):
        row[POSITION], row[KINDS] = point.position_km, [point.kind == kind for kind in STATION_KINDS]
        if point.latitude is not None:
            row[AROUND] = surroundings(*point.position_km)
    return rows


class _RunningMeans:
    """Means over any span of the first axis, of every `step`-th row."""

    def __init__(self, values: Floats, step: int = 1) -> None:
        known, self._width = ~np.isnan(values), values[0].size
        folded = (len(values) // step, step * self._width)
        self._sums = np.cumsum(np.where(known, values, 0).reshape(folded), axis=0, dtype=np.float64)
        self._counts = np.cumsum(known.reshape(folded), axis=0, dtype=np.int32)

    def over(self, before: Ints, last: Ints, series: Ints, fewest: float | np.ndarray) -> tuple[Floats, Ints]:
        """The mean of the rows after `before` up to `last`, NaN if it has too few values, and how many it has."""
        before, last = before * self._width + series, last * self._width + series
        count = self._counts.take(last) - self._counts.take(before)
        mean = (self._sums.take(last) - self._sums.take(before)) / np.where(count >= fewest, count, np.nan)
        return mean.astype(np.float32), count.astype(np.int64)


def _hide(air: Floats, withheld: Withheld) -> None:
    age = np.arange(air.shape[1] - 1, -1, -1, dtype=np.int16)[:, None, None]
    hidden = (age < withheld.newest.astype(np.int16)[:, None]) | (age >= withheld.reach.astype(np.int16)[:, None])
    np.putmask(air, hidden if withheld.holes is None else hidden | withheld.holes, np.nan)


def _national_weather(weather: Floats) -> Floats:
    """(hour, WEATHER_LEVELS)"""
    fields = dict(zip(WEATHER, np.moveaxis(weather, -1, 0), strict=True))
    angle = np.radians(fields["wind_direction"])
    fields["wind_east"], fields["wind_north"] = (
        -fields["wind_speed"] * np.nan_to_num(wave(angle)) for wave in (np.sin, np.cos)
    )
    values = np.stack([fields[name] for name in WEATHER_LEVELS], axis=-1)
    sites = np.isfinite(values).sum(axis=1)
    return np.asarray(np.nansum(values, axis=1) / np.where(sites, sites, np.nan), np.float32)
