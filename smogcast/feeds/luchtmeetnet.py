"""RIVM's Luchtmeetnet API: requests, and the parsers of their replies."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from smogcast.core.hours import SECONDS_PER_HOUR, Hour
from smogcast.core.points import MAX_STATIONS, Point, Station, StationKind
from smogcast.core.quantities import POLLUTANT_RANGES, pollutant_code
from smogcast.core.tables import AirTable, air_rows
from smogcast.feeds.client import Client
from smogcast.feeds.faults import FeedFaultError, nonsense
from smogcast.feeds.values import field_of, full_hour_of, list_of, number_of, seconds_of, stamp_of, text_of

Readings: TypeAlias = dict[tuple[str, str, Hour], float]  # by station, pollutant and hour; NaN for a withdrawn one

# Windows of over five days may be cut without an error.
MAX_WINDOW_HOURS = 118
ASSUMED_PAGE_SIZE = 1000
# Whether the bounds of a window are included is unknown, so they lie between the full hours.
_MARGIN_SECONDS = 1200
_STATIONS_PER_PAGE = 25
_TITLE = "Luchtmeetnet"
_CODE = re.compile(r"[A-Z0-9][A-Z0-9_-]{0,31}")
_KINDS: dict[str, StationKind] = {
    "municipal": "urban",
    "regional": "rural",
    "traffic": "traffic",
    "industrial": "industrial",
}


class Luchtmeetnet:
    """Gathers measurements in `readings`, where they stay when a later page fails."""

    def __init__(self, client: Client, newest: Hour, page_size: int | None = None) -> None:
        self.client, self._newest = client, newest
        self.page_size = page_size  # undocumented, and learned from the first reply that has a second page
        self.readings: Readings = {}

    def read(self, first: Hour, last: Hour, max_pages: int, *, station: str = "", pollutant: str = "") -> Hour:
        """Reads newest first, and gives the hour from which the answer is complete: `first`, if the pages sufficed."""
        query = {name: value for name, value in (("station_number", station), ("formula", pollutant)) if value} | {
            "order_by": "timestamp_measured",
            "order_direction": "desc",
            "start": stamp_of(first * SECONDS_PER_HOUR - _MARGIN_SECONDS),
            "end": stamp_of(last * SECONDS_PER_HOUR + _MARGIN_SECONDS),
        }
        hours: list[Hour] = []
        for reply, is_last in self._pages("/measurements", query, max_pages):
            readings = parse_measurements(reply, station)
            add_readings(self.readings, ((key, value) for key, value in readings.items() if key[2] <= self._newest))
            if is_last:
                return first
            self.page_size = len(reply["data"])
            hours += [hour for _, _, hour in readings]
        newest_first = hours and hours[0] > hours[-1]
        return max(hours[-1] + 1, first) if newest_first else last + 1

    def station_names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for reply, _ in self._pages("/stations", {}, MAX_STATIONS // _STATIONS_PER_PAGE):
            names |= parse_station_names(reply)
        return dict(list(names.items())[:MAX_STATIONS])

    def station(self, code: str) -> Station | None:
        """None when the service does not know it."""
        try:
            return parse_station(self.client.json(f"/stations/{code}"), code) if _CODE.fullmatch(code) else None
        except FeedFaultError as fault:
            if fault.status == 404:
                return None
            raise

    def model_forecast(self, station: Point, pollutant: str) -> Readings:
        """RIVM's own forecast. Its stamps are taken as the ends of hours, like the API's others."""
        query = {"formula": pollutant.lower(), "latitude": station.latitude, "longitude": station.longitude}
        return parse_measurements(self.client.json("/concentrations", query), station.code)

    def _pages(self, path: str, query: Mapping[str, str], max_pages: int) -> Iterator[tuple[Any, bool]]:
        for page in range(1, max_pages + 1):
            reply = self.client.json(path, {**query, "page": page})
            is_last = not (_rows(reply) and page < number_of(field_of(reply, "pagination", "last_page")))
            yield reply, is_last
            if is_last:
                return


def parse_measurements(reply: Any, station: str = "") -> Readings:
    """The four pollutants. `station` stands in where a row names none. Null or -999 takes a value back."""
    found = []
    for row in _rows(reply):
        pollutant = pollutant_code(text_of(field_of(row, "formula")))
        if pollutant not in POLLUTANT_RANGES:
            continue
        code = _code(row.get("station_number", station))
        hour = full_hour_of(seconds_of(row.get("timestamp_measured") or row.get("timestamp_measured_end")))
        value, (low, high) = number_of(row.get("value")), POLLUTANT_RANGES[pollutant]
        # A value that is no number at all may only be a change of format, which must erase nothing.
        if code and hour is not None and (row.get("value", "") is None or not math.isnan(value)):
            key = sys.intern(code), sys.intern(pollutant), hour  # a backfill repeats each a thousand times
            found.append((key, value if low <= value <= high else math.nan))
    return add_readings({}, found)


def add_readings(readings: Readings, more: Iterable[tuple[tuple[str, str, Hour], float]]) -> Readings:
    """A station may have two instruments, and the one that is silent must not withdraw the other's value."""
    for key, value in more:
        if not math.isnan(value) or key not in readings:
            readings[key] = value
    return readings


def parse_station_names(reply: Any) -> dict[str, str]:
    return {code: text_of(row.get("location")) for row in _rows(reply) if (code := _code(field_of(row, "number")))}


def parse_station(reply: Any, code: str) -> Station:
    details = field_of(reply, "data")
    if not isinstance(details, dict):
        raise nonsense(_TITLE, "a station without its details")
    name, kind = text_of(details.get("location")), _KINDS.get(text_of(details.get("type")).lower(), "unknown")
    longitude, latitude, *_ = *map(number_of, list_of(field_of(details, "geometry", "coordinates"))), math.nan, math.nan
    if not (49 < latitude < 56 and 2 < longitude < 9):  # a zero would put it in the Gulf of Guinea
        return Station(code, name, kind=kind)
    return Station(code, name, latitude, longitude, kind)


def air_table(readings: Readings) -> AirTable:
    return air_rows((*key, readings[key]) for key in sorted(readings))


def _rows(reply: Any) -> list[Any]:
    rows = field_of(reply, "data")
    if not isinstance(rows, list):
        raise nonsense(_TITLE, "a reply without a list of data")
    return rows


def _code(content: Any) -> str:
    code = text_of(content).upper()
    return code if _CODE.fullmatch(code) else ""
