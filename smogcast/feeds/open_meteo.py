"""Open-Meteo: KNMI's HARMONIE weather forecast and its archives, and the CAMS air quality forecast."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from smogcast.core.hours import DAY, LOOKBACK_HOURS, PAST_HOURS, REACH_HOURS, Hour, end_of, parse_hour
from smogcast.core.points import WEATHER_SITES, Point
from smogcast.core.quantities import POLLUTANT_RANGES, WEATHER
from smogcast.core.tables import WeatherTable, weather_grid
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.feeds.client import Client
from smogcast.feeds.deadline import Deadline
from smogcast.feeds.faults import FeedFaultError, nonsense
from smogcast.feeds.feed import Feed
from smogcast.feeds.gaps import WeatherGaps
from smogcast.feeds.luchtmeetnet import Readings
from smogcast.feeds.source import FORECAST_KEEPS_HOURS, WITHDRAWN, Poll
from smogcast.feeds.values import conversion, field_of, full_hour_of, list_of, number_of, seconds_of
from smogcast.feeds.weather_table import Series, SiteWeather, weather_table

# The pure HARMONIE model sometimes ends early; this one continues with ECMWF's.
_MODEL = "knmi_seamless"
_MODEL_ARCHIVED_FROM = parse_hour("2024-07-01")
_CAMS_DAYS = 4  # from the start of today: all that its one run a day has
_WEATHER = {
    "temperature_2m": "temperature",
    "relative_humidity_2m": "humidity",
    "pressure_msl": "pressure",
    "wind_speed_10m": "wind_speed",
    "wind_direction_10m": "wind_direction",
    "wind_gusts_10m": "gust",
    "shortwave_radiation": "radiation",
    "precipitation": "rain",
    "cloud_cover": "cloud",
}
_DEFAULT_UNITS = {"cloud": "%"}
_CAMS = {"nitrogen_dioxide": "NO2", "ozone": "O3", "pm10": "PM10", "pm2_5": "PM25"}
_TITLE = "Open-Meteo"


class WeatherForecastFeed(Feed):
    """At every weather site: the hours that a model looks back on, and those that it forecasts."""

    name = "open_meteo"
    _result: Poll | None = None

    def connect(self, deadline: Deadline) -> Client:
        return self.services.weather_forecast(deadline)

    def read(self) -> None:
        weeks = WeatherGaps(self.name, self.newest, self.held)
        table = None
        if weeks.due:
            weeks.mark()
            try:
                table = self._since(LOOKBACK_HOURS)
            except FeedFaultError as fault:
                if fault.kind != "bad_request":  # a refusal to go back so far must not cost the forecast
                    raise
        table = self._since(PAST_HOURS) if table is None else table
        values = weather_grid(table, self.newest + 1, self.newest + REACH_HOURS)
        self._result = Poll(modelled=table, notes=weeks.notes, weather_kind=WeatherForecast.of("forecast", values).kind)
        if self._result.weather_kind == "none":
            gaps = np.isnan(values[:DAY]).mean(axis=(0, 1))
            lacking = ", ".join(name for name, gap in zip(WEATHER, gaps, strict=True) if gap > 1 / DAY)
            lack = f"lacks too much of the next day's {lacking or 'weather'}"
            raise FeedFaultError("no_data", f"{_TITLE}'s forecast {lack}, so it is not used. It is asked again later.")

    def result(self) -> Poll:
        return self._result or Poll()

    def _since(self, back: int) -> WeatherTable:
        # `forecast_hours` starts with the current hour, and the first past hour lacks the start of its mean wind.
        ahead = REACH_HOURS + FORECAST_KEEPS_HOURS + 1
        query = {"models": _MODEL, "past_hours": back + 2, "forecast_hours": ahead}
        replies = _at_sites(self.client, query, days=math.ceil((back + ahead) / DAY))
        return _table(replies, range(self.newest - back, self.newest + ahead))


def weather_archive(client: Client, first: Hour, last: Hour) -> WeatherTable:
    """The first hours of past forecasts: HARMONIE's where they are kept, else those of Open-Meteo's choice."""
    return _table(_archived(client, first, last, [""]), range(first, last + 1))


def previous_runs(client: Client, first: Hour, last: Hour, days_ahead: Sequence[int]) -> dict[int, WeatherTable]:
    """By days ahead: each hour as the newest run that began so many days before it had it."""
    suffixes = {days: f"_previous_day{days}" for days in days_ahead}
    replies = _archived(client, first, last, list(suffixes.values()))
    return {days: _table(replies, range(first, last + 1), suffix) for days, suffix in suffixes.items()}


def cams_forecast(client: Client, stations: Sequence[Point]) -> Readings:
    query = {"domains": "cams_europe", "forecast_days": _CAMS_DAYS}
    points = [(station.latitude, station.longitude) for station in stations]
    readings: Readings = {}
    for station, reply in zip(stations, _at_points(client, "/v1/air-quality", points, _CAMS, query), strict=True):
        readings |= parse_air_quality(reply, station.code)
    return readings


def parse_weather(reply: Any, suffix: str = "") -> SiteWeather:
    weather = {}
    for variable, (series, unit) in _columns(reply, {name + suffix: ours for name, ours in _WEATHER.items()}).items():
        factor, offset = conversion(variable, unit or _DEFAULT_UNITS.get(variable))
        series = _hour_means(series) if variable == "wind_speed" else series
        converted = ((hour, value * factor + offset) for hour, value in series.items())
        weather[variable] = {hour: float(round(value)) if variable == "cloud" else value for hour, value in converted}
    return weather


def parse_air_quality(reply: Any, code: str) -> Readings:
    readings: Readings = {}
    for pollutant, (series, _) in _columns(reply, _CAMS).items():
        low, high = POLLUTANT_RANGES[pollutant]
        instants = {hour: value for hour, value in series.items() if low <= value <= high}
        readings |= {(code, pollutant, hour): value for hour, value in _hour_means(instants).items()}
    return readings


def _archived(client: Client, first: Hour, last: Hour, suffixes: Sequence[str]) -> list[Any]:
    start, end = end_of(first - 1).date(), end_of(last).date()
    query = {"start_date": start, "end_date": end, **({"models": _MODEL} if first >= _MODEL_ARCHIVED_FROM else {})}
    return _at_sites(client, query, suffixes, (end - start).days + 1)


def _at_sites(client: Client, query: Mapping[str, object], suffixes: Sequence[str] = ("",), days: int = 1) -> list[Any]:
    names = [name + suffix for suffix in suffixes for name in _WEATHER]
    return _at_points(client, "/v1/forecast", WEATHER_SITES.values(), names, {**query, "wind_speed_unit": "ms"}, days)


def _table(replies: Sequence[Any], hours: range, suffix: str = "") -> WeatherTable:
    sites = {site: parse_weather(reply, suffix) for site, reply in zip(WEATHER_SITES, replies, strict=True)}
    return weather_table(sites, hours)


def _at_points(
    client: Client,
    path: str,
    points: Collection[Iterable[float | None]],
    names: Collection[str],
    query: Mapping[str, object],
    days: int = 1,
) -> list[Any]:
    latitudes, longitudes = (",".join(map(str, axis)) for axis in zip(*points, strict=True))
    query = {"latitude": latitudes, "longitude": longitudes, "timezone": "GMT", "hourly": ",".join(names), **query}
    # Each point counts as a call, and as more for over 10 variables or 14 days.
    calls = len(points) * max(len(names) / 10 * max(days / 14, 1), 1)
    reply = client.json(path, query, math.ceil(calls))
    replies = reply if isinstance(reply, list) else [reply]
    if len(replies) != len(points) or not any(list_of(field_of(each, "hourly", "time")) for each in replies):
        raise nonsense(_TITLE, f"no hourly values for the {len(points)} places that were asked")
    return replies


def _columns(reply: Any, names: Mapping[str, str]) -> dict[str, tuple[Series, Any]]:
    """Each variable's values by hour, with its unit. A name may have the model's after it."""
    hourly = field_of(reply, "hourly")
    offset = number_of(field_of(reply, "utc_offset_seconds") or 0)
    hours = [full_hour_of(seconds_of(stamp) - offset) for stamp in list_of(field_of(hourly, "time"))]
    columns = {}
    for name, variable in names.items():
        for key in (f"{name}_{_MODEL}", f"{name}_cams_europe", name):
            values = [number_of(value) for value in list_of(field_of(hourly, key))]
            if values and len(values) == len(hours):
                pairs = zip(hours, values, strict=True)
                series = {hour: value for hour, value in pairs if hour is not None and value > WITHDRAWN}
                columns[variable] = series, field_of(reply, "hourly_units", key)
    return columns


def _hour_means(instants: Series) -> Series:
    """Measurements are means over an hour, so an hour is the mean of the instants at its two ends."""
    return {hour: (instants.get(hour - 1, value) + value) / 2 for hour, value in instants.items()}
