"""Requests for KNMI's observations, through MeteoGate or the EDR API."""

from collections.abc import Iterable

from smogcast.core.hours import DAY, PAST_HOURS, SECONDS_PER_HOUR, Hour, iso, parse_hour
from smogcast.core.points import WEATHER_SITES
from smogcast.core.tables import WeatherTable
from smogcast.feeds.client import Client
from smogcast.feeds.coverage_json import EDR_10_MINUTES, EDR_HOURLY, parse_observations
from smogcast.feeds.deadline import Deadline
from smogcast.feeds.faults import FeedFaultError, OutOfTimeError
from smogcast.feeds.feed import Feed
from smogcast.feeds.gaps import WeatherGaps
from smogcast.feeds.services import Services
from smogcast.feeds.source import AlreadyStored, Poll
from smogcast.feeds.values import number_of, stamp_of
from smogcast.feeds.weather_table import SiteWeather, weather_table

_HOURLY = "hourly-in-situ-meteorological-observations"
_ONLY_VALIDATED_BEFORE = parse_hour("2016-01-01")
# MeteoGate keeps 24 hours, of which the oldest is cut. All are read each time, to be checked and to be corrected.
_REREAD_HOURS = DAY - 2
_FAILURES_IN_A_ROW = 3


class ObservationFeed(Feed):
    name = "knmi"

    def __init__(self, services: Services, deadline: Deadline, newest: Hour, held: AlreadyStored) -> None:
        super().__init__(services, deadline, newest, held)
        self._oldest = newest - (PAST_HOURS if self.client.service.key else _REREAD_HOURS)
        self._sites: dict[int, SiteWeather] = {}
        self._weeks = WeatherGaps(self.name, newest, held)

    def connect(self, deadline: Deadline) -> Client:
        return self.services.knmi(deadline)

    def read(self) -> None:
        """A site that fails costs only itself, and is raised at the end."""
        faults: list[FeedFaultError] = []
        in_a_row = 0
        for site in WEATHER_SITES:
            try:
                self._sites[site] = self._read_site(site)
                in_a_row = 0
            except FeedFaultError as fault:
                faults.append(fault)
                in_a_row += 1
                if fault.affects_every_request or isinstance(fault, OutOfTimeError) or in_a_row == _FAILURES_IN_A_ROW:
                    break
        if faults:
            raise faults[0]

    def backfill(self) -> None:
        """Only the EDR API keeps weeks, and Open-Meteo has filled them unless it is off."""
        if self.client.service.key and self._weeks.due:
            self._weeks.mark()
            self._oldest = self._weeks.first
            for site in WEATHER_SITES:
                self._sites[site] = _hourly(self.client, site, self._weeks.first, self._weeks.last)

    def result(self) -> Poll:
        observed = weather_table(self._sites, range(self._oldest, self.newest + 1))
        newest = dict(observed[["site", "hour"]].tolist())  # each site's hours are in order
        notes = self._weeks.notes or {f"knmi.newest.{site}": str(hour) for site, hour in newest.items()}
        return Poll(observed=observed, notes=notes)

    def _read_site(self, site: int) -> SiteWeather:
        seen = number_of(self.held.notes.get(f"knmi.newest.{site}"))
        first = max(int(seen) - _REREAD_HOURS, self._oldest) if 0 < seen <= self.newest else self._oldest
        start = stamp_of((first - 1) * SECONDS_PER_HOUR + 600)
        if self.client.service.key:
            collection = "10-minute-in-situ-meteorological-observations"
            return _location(self.client, collection, site, f"{start}/{iso(self.newest)}", EDR_10_MINUTES)
        return _location(self.client, "observations", site, f"{start}/..", ())


def hourly_history(client: Client, site: int, first: Hour, last: Hour) -> WeatherTable:
    """From the EDR API's hourly collections, which lag about a day."""
    return weather_table({site: _hourly(client, site, first, last)}, range(first, last + 1))


def _hourly(client: Client, site: int, first: Hour, last: Hour) -> SiteWeather:
    collection = f"{_HOURLY}-validated" if first < _ONLY_VALIDATED_BEFORE else _HOURLY
    return _location(client, collection, site, f"{iso(first)}/{iso(last)}", EDR_HOURLY)


def _location(client: Client, collection: str, site: int, period: str, names: Iterable[str]) -> SiteWeather:
    wigos = f"0-20000-0-06{site}"
    query = {"datetime": period} | ({"parameter-name": ",".join(names)} if names else {})
    try:
        return parse_observations(client.json(f"/collections/{collection}/locations/{wigos}", query), wigos)
    except FeedFaultError as fault:
        if fault.status == 404:  # no data in the period
            return {}
        if fault.status == 400 and fault.kind == "bad_request" and names:  # one unknown name must not cost the others
            return _location(client, collection, site, period, ())
        raise
