"""Gathers what the files say about one period, and settles where they disagree."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pandas as pd

from smogcast.archives.limits import MAX_STATION_HOURS
from smogcast.archives.notices import Notices
from smogcast.archives.rivm import Series
from smogcast.archives.rivm_stations import Authority
from smogcast.core.history import History
from smogcast.core.hours import Hour
from smogcast.core.points import MAX_STATIONS, WEATHER_SITES, Station
from smogcast.core.quantities import POLLUTANT_RANGES, POLLUTANTS, WEATHER, Floats, missing
from smogcast.core.tables import weather_grid
from smogcast.support.errors import ArchiveError

_MAX_LISTED_STATIONS = 10 * MAX_STATIONS  # RIVM's lists have every site since 1976


class Collection:
    """A later value replaces an earlier one, but provisional data never replaces validated data."""

    def __init__(self, first: Hour, last: Hour) -> None:
        self.first, self.last = first, last
        self.span: tuple[Hour, Hour] | None = None  # of all the measurements seen, also outside the period
        self._weather = missing(last - first + 1, len(WEATHER_SITES), len(WEATHER))
        # By whether it is validated, then by station: (pollutant, hour).
        self._air: dict[bool, dict[str, Floats]] = {False: {}, True: {}}
        self._validated_spans: list[tuple[str, str, Hour, Hour]] = []
        self._codes: set[str] = set()
        self._facts: dict[str, dict[Station, Authority]] = {}
        self.notices = Notices()

    def add_air(self, file_series: Iterable[Series], validated: bool) -> dict[tuple[str, str], tuple[Hour, Hour]]:
        """Takes the series of one file, and returns the first and last hour of each, by station and pollutant."""
        spans: dict[tuple[str, str], tuple[Hour, Hour]] = {}
        for code, pollutant, hours, values in file_series:
            low, high = POLLUTANT_RANGES[pollutant]
            real = (values >= low) & (values <= high)
            if not real.any():
                continue
            hours, values = hours[real], values[real]
            spans[code, pollutant] = _joined(spans.get((code, pollutant)), (int(hours.min()), int(hours.max())))
            if len(spans) > MAX_STATIONS * len(POLLUTANTS):
                raise _too_many_stations()
            inside = (hours >= self.first) & (hours <= self.last)
            if inside.any():
                self._grid(code, validated)[POLLUTANTS.index(pollutant), hours[inside] - self.first] = values[inside]
        for (code, pollutant), span in spans.items():
            self.span = _joined(self.span, span)
            if validated:
                self._validated_spans.append((code, pollutant, *span))
        return spans

    def add_weather(self, table: pd.DataFrame) -> None:
        table = table[table["hour"].between(self.first, self.last)]
        if len(table):
            first, last = int(table["hour"].min()), int(table["hour"].max())
            grid = weather_grid(table.to_records(index=False), first, last)
            np.copyto(self._weather[first - self.first : last + 1 - self.first], grid, where=~np.isnan(grid))

    def add_facts(self, stations: Iterable[Station], authority: Authority) -> None:
        for station in stations:
            facts = self._facts.setdefault(station.code, {})
            facts[station] = max(authority, facts.get(station, authority))
            if len(self._facts) > _MAX_LISTED_STATIONS:
                raise _too_many_stations()

    @property
    def stations(self) -> tuple[Station, ...]:
        """Those that measured anything in the period."""
        return tuple(self._station(code) for code in sorted(self._codes))

    def history(self) -> History:
        provisional, validated = self._air[False], self._air[True]
        # An hour that validated data leaves out was rejected, so its provisional value goes too.
        for code, pollutant, first, last in self._validated_spans:
            if code in provisional:
                rows = slice(max(first - self.first, 0), max(last + 1 - self.first, 0))
                provisional[code][POLLUTANTS.index(pollutant), rows] = np.nan
        air = missing(len(self._weather), len(self._codes), len(POLLUTANTS))
        for position, code in enumerate(sorted(self._codes)):
            for grid in (grids[code].T for grids in (provisional, validated) if code in grids):
                np.copyto(air[:, position], grid, where=~np.isnan(grid))
        return History(self.stations, self.first, air, self._weather)

    def _station(self, code: str) -> Station:
        """The facts with most authority win, and the others fill in. The order of the files plays no part."""
        facts = self._facts.get(code, {})
        ranked = sorted(facts, key=lambda station: (facts[station], repr(station)), reverse=True)
        return reduce(Station.completed_by, ranked, Station(code))

    def _grid(self, code: str, validated: bool) -> Floats:
        if code not in self._air[validated]:
            self._codes.add(code)
            if len(self._codes) > MAX_STATIONS:
                raise _too_many_stations()
            if len(self._codes) * len(self._weather) > MAX_STATION_HOURS:
                raise ArchiveError(f"Stations times hours comes to over {MAX_STATION_HOURS:,}. Take a shorter period.")
            self._air[validated][code] = missing(len(POLLUTANTS), len(self._weather))
        return self._air[validated][code]


def _joined(span: tuple[Hour, Hour] | None, other: tuple[Hour, Hour]) -> tuple[Hour, Hour]:
    return (min(span[0], other[0]), max(span[1], other[1])) if span else other


def _too_many_stations() -> ArchiveError:
    return ArchiveError(f"The archive has over {MAX_STATIONS} stations. Keep the files of those that you need.")
