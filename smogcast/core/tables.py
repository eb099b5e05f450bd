"""The two tables in which feeds hand over their values, and their place on the hourly grid.

They are numpy's structured arrays, since pandas would add a quarter to the daemon's memory.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from smogcast.core.hours import Hour
from smogcast.core.points import WEATHER_SITES
from smogcast.core.quantities import (
    POLLUTANT_RANGES,
    POLLUTANTS,
    WEATHER,
    WEATHER_RANGES,
    Floats,
    Ints,
    missing,
    plausible,
)

AIR_ROW = np.dtype([("station", object), ("pollutant", object), ("hour", np.int64), ("value", np.float64)])
WEATHER_ROW = np.dtype([("site", np.int64), ("hour", np.int64), *((name, np.float64) for name in WEATHER)])
AirTable: TypeAlias = NDArray[np.void]
WeatherTable: TypeAlias = NDArray[np.void]

_SITES = np.array(list(WEATHER_SITES))


def air_rows(rows: Iterable[tuple[str, str, Hour, float]] = ()) -> AirTable:
    return np.array(list(rows), AIR_ROW)


def weather_rows(rows: Iterable[tuple[float, ...]] = ()) -> WeatherTable:
    return np.array(list(rows), WEATHER_ROW)


def positions_in(known: Sequence[str], names: Iterable[str]) -> Ints:
    """-1 for a name that is not known."""
    return np.fromiter(map({name: n for n, name in enumerate(known)}.get, names, repeat(-1)), np.int64)


def air_grid(table: AirTable, codes: Sequence[str], first: Hour, last: Hour) -> Floats:
    """(hour, station, pollutant), without impossible values. Later rows replace earlier ones."""
    grid = missing(last - first + 1, len(codes), len(POLLUTANTS))
    row = table["hour"] - first
    column, layer = positions_in(codes, table["station"]), positions_in(POLLUTANTS, table["pollutant"])
    keep = (row >= 0) & (row < len(grid)) & (column >= 0) & (layer >= 0)
    grid[row[keep], column[keep], layer[keep]] = table["value"][keep]
    return plausible(grid, POLLUTANT_RANGES)


def air_table_of(grid: Floats, codes: Sequence[str], first: Hour) -> AirTable:
    """The known values of (hour, station, pollutant)."""
    row, station, pollutant = known = np.nonzero(~np.isnan(grid))
    names = np.array(codes, object)[station], np.array(POLLUTANTS, object)[pollutant]
    return np.rec.fromarrays([*names, first + row, grid[known]], dtype=AIR_ROW)


def weather_values(table: WeatherTable) -> Floats:
    """(row, variable)"""
    return np.stack([table[name] for name in WEATHER], axis=-1, dtype=np.float32)


def weather_grid(table: WeatherTable, first: Hour, last: Hour, *, as_given: bool = False) -> Floats:
    """(hour, weather site, variable), with impossible values only `as_given`. Later values replace earlier ones."""
    grid = missing(last - first + 1, len(WEATHER_SITES), len(WEATHER))
    table = table[(table["hour"] >= first) & (table["hour"] <= last)]
    line, site = np.nonzero(table["site"][:, None] == _SITES)
    row, values = table["hour"][line].astype(np.int64) - first, weather_values(table)[line]
    values = values if as_given else plausible(values, WEATHER_RANGES)
    line, variable = np.nonzero(~np.isnan(values))
    grid[row[line], site[line], variable] = values[line, variable]
    return grid


def weather_table_of(grid: Floats, first: Hour) -> WeatherTable:
    """From (hour, weather site, variable)."""
    keys = np.tile(_SITES, len(grid)), np.repeat(first + np.arange(len(grid)), len(_SITES))
    return np.rec.fromarrays([*keys, *grid.reshape(-1, len(WEATHER)).T], dtype=WEATHER_ROW)
