"""Measurements on an hourly grid."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from smogcast.core.hours import Hour
from smogcast.core.points import Station
from smogcast.core.quantities import Bools, Floats, Ints
from smogcast.support.errors import InputError


class Newest(NamedTuple):
    value: Floats  # NaN where there is none
    age: Ints  # in hours; the number of hours searched where there is none


def newest_of(values: Floats) -> Newest:
    """The last known value along the first axis, which is hours."""
    known = ~np.isnan(values[::-1])
    age = known.argmax(axis=0)
    value = np.take_along_axis(values[::-1], age[None], axis=0)[0]
    return Newest(value, np.where(np.isnan(value), len(values), age))


@dataclass(frozen=True)
class History:
    """What was measured from hour `first` on. Missing values are NaN."""

    stations: tuple[Station, ...]
    first: Hour
    air: Floats  # hour, station, pollutant
    weather: Floats  # hour, weather site, variable
    # Like `air`: the readings that the screen believed only once the next hour had confirmed them.
    confirmed_later: Bools | None = None

    @property
    def last(self) -> Hour:
        return self.first + len(self.air) - 1

    @property
    def codes(self) -> list[str]:
        return [station.code for station in self.stations]

    def positions(self, codes: Sequence[str]) -> Ints:
        """Where each station lies on the station axis."""
        known = {code: position for position, code in enumerate(self.codes)}
        for code in codes:
            if code not in known:
                close = difflib.get_close_matches(code, known, n=1)
                hint = f"Did you mean {close[0]}?" if close else "`smogcast stations` lists the codes."
                raise InputError(f"There are no data for station {code}. {hint}")
        return np.array([known[code] for code in codes], np.int64)

    def select(self, codes: Sequence[str]) -> Self:
        positions = self.positions(codes)
        later = None if self.confirmed_later is None else self.confirmed_later[:, positions]
        stations = tuple(self.stations[n] for n in positions)
        return replace(self, stations=stations, air=self.air[:, positions], confirmed_later=later)

    def between(self, first: Hour, last: Hour) -> Self:
        """Exactly these hours, missing where they lie outside this history."""
        start, count = first - self.first, last - first + 1
        air, weather = _rows(self.air, start, count, np.nan), _rows(self.weather, start, count, np.nan)
        later = None if self.confirmed_later is None else _rows(self.confirmed_later, start, count, False)
        return replace(self, first=first, air=air, weather=weather, confirmed_later=later)

    def waiting(self, issues: Ints) -> Bools:
        """(issue, station, pollutant): the issue hour's own readings that were not yet believed at that hour."""
        waiting = np.zeros((len(issues), *self.air.shape[1:]), np.bool_)
        if self.confirmed_later is not None:
            inside = (issues >= self.first) & (issues <= self.last)
            waiting[inside] = self.confirmed_later[issues[inside] - self.first]
        return waiting

    def known_at(self, hour: Hour, hours: int) -> Self:
        """The `hours` hours up to `hour`, as they were believed then. Unlike `between`, it has no hindsight."""
        past, waiting = self.between(hour - hours + 1, hour), self.waiting(np.array([hour]))[0]
        if not waiting.any():
            return past
        air = past.air.copy()
        air[-1, waiting] = np.nan
        return replace(past, air=air)

    def newest(self, hour: Hour, hours: int) -> Newest:
        """Per (station, pollutant), the newest reading known at `hour` among the last `hours` hours."""
        return newest_of(self.known_at(hour, hours).air)


def _rows(grid: np.ndarray, start: int, count: int, outside: float) -> np.ndarray:
    if start >= 0 and start + count <= len(grid):
        return grid[start : start + count]
    padded = np.full((count, *grid.shape[1:]), outside, grid.dtype)
    overlap = grid[max(start, 0) : max(start + count, 0)]
    padded[max(-start, 0) :][: len(overlap)] = overlap
    return padded
