"""Air, weather and weather forecasts, packed as one row per hour so that 60 days read in milliseconds."""

import logging
import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import astuple
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from smogcast.core.history import History
from smogcast.core.hours import REACH_HOURS, Hour
from smogcast.core.points import MAX_STATIONS, WEATHER_SITES, Station
from smogcast.core.quantities import POLLUTANT_RANGES, POLLUTANTS, WEATHER, Bools, Floats, missing, plausible
from smogcast.core.tables import AirTable, WeatherTable, positions_in, weather_grid
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.store.database import Database, Step
from smogcast.store.packing import Layout, pack, unpack
from smogcast.store.run_state import RunState

# The delay of a value that has not arrived.
NEVER = np.iinfo(np.uint16).max
# A weather forecast that reaches further than this is cut.
_MODELLED_AHEAD = 2 * REACH_HOURS
_SITE_GRID = (len(WEATHER_SITES), len(WEATHER))
# A stored weather forecast is rounded to these, which is about what the provider gives and far within its errors.
_WHOLE_UNITS = ("humidity", "wind_direction", "radiation")
FORECAST_STEPS = [1 if variable in _WHOLE_UNITS else 0.1 for variable in WEATHER]


def _give_rows_their_shapes(db: sqlite3.Connection) -> None:
    """Version 1 had bare blobs of 4 pollutants, 12 weather sites, 9 variables and 24 leads."""

    def air(blob: bytes, dtype: str) -> bytes:
        return pack(np.frombuffer(blob, dtype).reshape(-1, 4), deflated=dtype == "<u2")

    db.create_function("air", 2, air)
    db.create_function("weather", 1, lambda blob: blob and Layout((12, 9)).header() + blob)
    db.create_function("forecast", 1, lambda blob: Layout((24, 12, 9), deflated=True).header() + blob)
    db.execute("UPDATE air SET measured = air(measured, '<f4'), delays = air(delays, '<u2')")
    db.execute("UPDATE weather SET observed = weather(observed), modelled = weather(modelled)")
    db.execute("UPDATE outlooks SET deflated = forecast(deflated)")
    db.execute("ALTER TABLE outlooks RENAME TO weather_forecasts")
    db.execute("ALTER TABLE weather_forecasts RENAME deflated TO packed")


# Rows of `air` are (station slot, pollutant), of `weather` (site, variable), and of a forecast (lead, site, variable).
# Each axis may grow at its end: a row that was written before is padded when it is read.
_SCHEMA: list[Step] = [
    """CREATE TABLE stations (
        slot INTEGER PRIMARY KEY, code TEXT UNIQUE NOT NULL, name TEXT, latitude REAL, longitude REAL, kind TEXT);
    CREATE TABLE air (hour INTEGER PRIMARY KEY, measured BLOB NOT NULL, delays BLOB NOT NULL);
    CREATE TABLE weather (hour INTEGER PRIMARY KEY, observed BLOB, modelled BLOB);
    CREATE TABLE outlooks (hour INTEGER PRIMARY KEY, kind TEXT NOT NULL, deflated BLOB NOT NULL)""",
    _give_rows_their_shapes,
]

log = logging.getLogger(__name__)


class Store(Database):
    """The database, with the tables for what the feeds bring."""

    def __init__(self, state_dir: Path, *, read_only: bool = False, durable: bool = True) -> None:
        super().__init__(state_dir, read_only=read_only, durable=durable)
        try:
            self.declare("measurements", _SCHEMA)
        except BaseException:
            self.close()
            raise

    def run_state(self) -> RunState:
        notes = self.notes("daemon").copy()
        return RunState.model_validate({key: notes[key] for key in RunState.model_fields if key in notes})

    def update_run_state(self, **changes: object) -> None:
        """`changes` are fields of RunState. One that is None stays as it was."""
        given = RunState.model_validate(changes).model_dump(mode="json", exclude_unset=True, exclude_none=True)
        with self.transaction():
            self.notes("daemon").update({key: str(value) for key, value in given.items()})

    def stations(self) -> list[Station]:
        """Every station ever seen, in the order of arrival."""
        with self.transaction() as db:
            rows = db.execute("SELECT code, name, latitude, longitude, kind FROM stations ORDER BY slot")
            return [Station(*row) for row in rows]

    def add_stations(self, stations: Iterable[Station]) -> None:
        """New facts replace old ones; a record that lacks a fact erases nothing."""
        with self.transaction() as db:
            known = {station.code: (slot, station) for slot, station in enumerate(self.stations())}
            for station in stations:
                slot, old = known.get(station.code, (len(known), None))
                if slot >= MAX_STATIONS:
                    log.warning("The store holds %d stations, its limit. Further ones are left out.", MAX_STATIONS)
                    break
                new = station.completed_by(old) if old else station
                if new != old:
                    db.execute("REPLACE INTO stations VALUES (?, ?, ?, ?, ?, ?)", (slot, *astuple(new)))
                    known[new.code] = slot, new

    def add_air(self, air: AirTable, arrived: Hour) -> int:
        """Upserts. Returns how many values were new, revised or withdrawn.

        A row whose value is missing or impossible withdraws the one that is held. Hours after `arrived` and unknown
        stations change nothing.
        """
        with self.transaction() as db:
            codes = [station.code for station in self.stations()]
            hour = air["hour"]
            slot, layer = positions_in(codes, air["station"]), positions_in(POLLUTANTS, air["pollutant"])
            keep = (hour <= arrived) & (hour > arrived - NEVER) & (slot >= 0) & (layer >= 0)
            if not keep.any():
                return 0
            hours, row = np.unique(hour[keep], return_inverse=True)
            offered = missing(len(hours), len(codes), len(POLLUTANTS))
            spoken_of = np.zeros(offered.shape, np.bool_)
            cells = row, slot[keep], layer[keep]
            offered[cells], spoken_of[cells] = air["value"][keep], True
            changes = 0
            for one, new, spoken in zip(hours.tolist(), plausible(offered, POLLUTANT_RANGES), spoken_of, strict=True):
                values, delays = self._air(one, one, len(codes))[0], self._delays(one, one, len(codes))[0]
                changed = spoken & _differs(new, values)
                if not changed.any():
                    continue
                values[changed], delays[changed] = new[changed], arrived - one
                delays[np.isnan(values)] = NEVER
                if np.isnan(values).all():
                    db.execute("DELETE FROM air WHERE hour = ?", (one,))
                else:
                    db.execute("REPLACE INTO air VALUES (?, ?, ?)", (one, pack(values), pack(delays, deflated=True)))
                changes += int(changed.sum())
            return changes

    def add_weather(self, observed: WeatherTable, modelled: WeatherTable, arrived: Hour) -> int:
        """Upserts value by value. Returns how many values changed.

        NaN is no news. An impossible value, such as -999, withdraws the one that is held.
        """
        with self.transaction():
            changes = self._add_weather("observed", observed, arrived - NEVER, arrived)
            return changes + self._add_weather("modelled", modelled, arrived - NEVER, arrived + _MODELLED_AHEAD)

    def keep_weather_forecast(self, issued: Hour, forecast: WeatherForecast) -> None:
        """Records the weather forecast that the forecast of `issued` was made with, rounded to FORECAST_STEPS."""
        with self.transaction() as db:
            row = issued, forecast.kind, pack(forecast.values, FORECAST_STEPS)
            db.execute("REPLACE INTO weather_forecasts VALUES (?, ?, ?)", row)

    def span(self) -> tuple[Hour, Hour] | None:
        """The first and last hour with any air measurement."""
        with self.transaction() as db:
            first, last = db.execute("SELECT (SELECT min(hour) FROM air), (SELECT max(hour) FROM air)").fetchone()
        return None if first is None else (first, last)

    def history(self, first: Hour, last: Hour, including: Collection[str] = ()) -> History:
        """The stations that measured in these hours, and those of `including` that are known at all.

        A weather value that was not observed is the modelled one, if there is one.
        """
        with self.transaction():
            stations = self.stations()
            air = self._air(first, last, len(stations))
            observed, modelled = self._weather("observed", first, last), self.modelled_weather(first, last)
        active, wanted = np.asarray(~np.isnan(air).all(axis=0).all(axis=-1)), set(including)
        slots = [slot for slot, station in enumerate(stations) if active[slot] or station.code in wanted]
        slots.sort(key=lambda slot: stations[slot].code)
        weather = np.where(np.isnan(observed), modelled, observed)
        return History(tuple(stations[slot] for slot in slots), first, air.take(slots, axis=1), weather)

    def delays(self, history: History) -> NDArray[np.uint16]:
        """Shaped like `history.air`: how many hours after its own each value arrived, or NEVER.

        The forecast of hour T had the value of hour H if H + delay <= T. A revision counts as a new arrival.
        """
        with self.transaction():
            codes = [station.code for station in self.stations()]
            slots = positions_in(codes, history.codes)
            # The spare last column serves the stations that the store does not know.
            return self._delays(history.first, history.last, len(codes) + 1)[:, slots]

    def modelled_weather(self, first: Hour, last: Hour) -> Floats:
        """(hour, weather site, variable) from the newest weather forecast that covered each hour."""
        return self._weather("modelled", first, last)

    def weather_forecasts(self, first: Hour, last: Hour) -> dict[Hour, WeatherForecast]:
        """The weather forecasts as they were used, by issue hour. One that reached less far ends in NaN."""
        with self.transaction() as db:
            rows = db.execute("SELECT * FROM weather_forecasts WHERE hour BETWEEN ? AND ?", (first, last))
            return {
                hour: WeatherForecast(kind, _filled(missing(REACH_HOURS, *_SITE_GRID), packed))
                for hour, kind, packed in rows
            }

    def forget_before(self, hour: Hour) -> None:
        with self.transaction() as db:
            for table in ("air", "weather", "weather_forecasts"):
                db.execute(f"DELETE FROM {table} WHERE hour < ?", (hour,))

    def _add_weather(self, column: str, table: WeatherTable, earliest: Hour, latest: Hour) -> int:
        hours = table["hour"][(table["hour"] >= earliest) & (table["hour"] <= latest)]
        if not len(hours):
            return 0
        first, last = int(hours.min()), int(hours.max())
        offered, held = weather_grid(table, first, last), self._weather(column, first, last)
        changed = ~np.isnan(weather_grid(table, first, last, as_given=True)) & _differs(offered, held)
        held[changed] = offered[changed]
        self.connection.executemany(
            f"INSERT INTO weather (hour, {column}) VALUES (?, ?) "
            f"ON CONFLICT (hour) DO UPDATE SET {column} = excluded.{column}",
            [(first + row, pack(held[row])) for row in np.flatnonzero(changed.any(axis=(1, 2))).tolist()],
        )
        return int(changed.sum())

    def _air(self, first: Hour, last: Hour, slots: int) -> Floats:
        grid = missing(last - first + 1, slots, len(POLLUTANTS))
        self._fill(grid, "air", "measured", first)
        return grid

    def _delays(self, first: Hour, last: Hour, slots: int) -> NDArray[np.uint16]:
        grid = np.full((last - first + 1, slots, len(POLLUTANTS)), NEVER, np.uint16)
        self._fill(grid, "air", "delays", first)
        return grid

    def _weather(self, column: str, first: Hour, last: Hour) -> Floats:
        grid = missing(last - first + 1, *_SITE_GRID)
        self._fill(grid, "weather", column, first)
        return grid

    def _fill(self, grid: np.ndarray, table: str, column: str, first: Hour) -> None:
        query = f"SELECT hour, {column} FROM {table} WHERE hour BETWEEN ? AND ? AND {column} IS NOT NULL"
        with self.transaction() as db:
            for hour, packed in db.execute(query, (int(first), int(first) + len(grid) - 1)):
                _filled(grid[hour - first], packed)


def _filled(grid: Floats, packed: bytes) -> Floats:
    """`grid`, with the packed values at the start of each axis, as far as they fit."""
    values = unpack(packed)
    overlap = ... if values.shape == grid.shape else tuple(map(slice, map(min, values.shape, grid.shape)))
    grid[overlap] = values[overlap]
    return grid


def _differs(new: Floats, held: Floats) -> Bools:
    return np.asarray((new != held) & ~(np.isnan(new) & np.isnan(held)))
