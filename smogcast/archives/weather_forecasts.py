"""Archived weather forecasts: their file, and the forecast that could have been had at any issue hour."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from smogcast.archives.columns import by_row, hours_since_1970
from smogcast.archives.sheet import Sheet
from smogcast.core.hours import DAY, REACH_HOURS, Hour, iso
from smogcast.core.points import WEATHER_SITES
from smogcast.core.quantities import WEATHER, missing
from smogcast.core.tables import weather_grid
from smogcast.core.weather_forecast import WeatherForecast

MARKER = "days_ahead"
# A value of N days ahead is from a run that began at least N days before its hour, and was out this many hours later.
# HARMONIE takes about 2.5 hours; beyond its two and a half days, ECMWF's model takes about 7.
_PUBLISHED_AFTER_HOURS = {1: 3, 2: 3, 3: 8, 4: 8}
DAYS_AHEAD = tuple(_PUBLISHED_AFTER_HOURS)

_LEADS = np.arange(1, REACH_HOURS + 1)
# By lead: the position in DAYS_AHEAD of the newest run that was out at the issue hour.
_NEWEST_KNOWN = np.searchsorted([days * DAY - delay for days, delay in _PUBLISHED_AFTER_HOURS.items()], _LEADS)


class ArchivedForecasts(Mapping[Hour, WeatherForecast]):
    """By issue hour, from `first` to `last`. An hour without a forecast that a model can use is no key."""

    def __init__(self, first: Hour, last: Hour) -> None:
        self._issues, self.hours = range(first, last + 1), range(first + 1, last + REACH_HOURS + 1)
        # By day, since the archive covers few of the years that a model is trained on.
        self._days: dict[int, np.ndarray] = {}  # hour of the day, DAYS_AHEAD, weather site, variable

    def add(self, sheet: Sheet) -> None:
        for table in _tables(sheet):
            table = table[table["hour"].between(self.hours[0], self.hours[-1])]
            for position, days_ahead in enumerate(DAYS_AHEAD):
                if len(rows := table[table[MARKER] == days_ahead]):
                    self._add(position, rows)

    def __getitem__(self, issued: Hour) -> WeatherForecast:
        days = range((issued + 1) // DAY, (issued + REACH_HOURS) // DAY + 1)
        if issued in self._issues and any(day in self._days for day in days):
            values = missing(REACH_HOURS, len(WEATHER_SITES), len(WEATHER))
            lead_days, hours = np.divmod(issued + _LEADS, DAY)
            for day in self._days.keys() & days:
                leads = lead_days == day
                values[leads] = self._days[day][hours[leads], _NEWEST_KNOWN[leads]]
            if (forecast := WeatherForecast.of("forecast", values)).kind != "none":
                return forecast
        raise KeyError(issued)

    def __iter__(self) -> Iterator[Hour]:
        return iter(self._usable)

    def __len__(self) -> int:
        return len(self._usable)

    @cached_property
    def _usable(self) -> list[Hour]:
        return [issued for issued in self._issues if issued in self]

    def _add(self, position: int, table: pd.DataFrame) -> None:
        for day, rows in table.groupby(table["hour"] // DAY).indices.items():
            start = int(str(day)) * DAY
            grid = weather_grid(table.iloc[rows].to_records(index=False), start, start + DAY - 1)
            held = self._days.setdefault(start // DAY, missing(DAY, len(DAYS_AHEAD), *grid.shape[1:]))
            np.copyto(held[:, position], grid, where=~np.isnan(grid))


def forecast_lines(table: pd.DataFrame) -> list[str]:
    """From the columns of WEATHER_ROW, and `days_ahead`."""
    stamps = table["hour"].map({hour: iso(hour) for hour in table["hour"].unique()})
    rows = table.assign(valid_time=stamps)[["site", "valid_time", MARKER, *WEATHER]]
    return rows.to_csv(index=False, float_format="%.6g").splitlines()


def _tables(sheet: Sheet) -> Iterator[pd.DataFrame]:
    time, names = sheet.column("valid_time"), ["site", MARKER, *WEATHER]
    numbers = [sheet.column(name) for name in names]
    for cells in sheet.tables([time], numbers):
        stamps = cells[time].cat.categories.astype(str).str.strip().str.upper()
        hours = by_row(
            hours_since_1970(pd.to_datetime(stamps, format="ISO8601", utc=True, errors="coerce")), cells[time]
        )
        table = pd.DataFrame(sheet.numbers_in(cells[numbers]), columns=names).assign(hour=hours)
        filled = table.notna().any(axis=1).to_numpy()
        if (wrong := filled & (hours % 1 != 0)).any():
            raise sheet.fault_at(cells[time], wrong, "is not a full hour. Write it as 2024-09-06T14:00Z.")
        yield table[filled & table["site"].isin(list(WEATHER_SITES))].astype({"site": np.int64, "hour": np.int64})
