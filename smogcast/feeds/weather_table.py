"""From series by hour to a table of weather."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from smogcast.core.hours import Hour
from smogcast.core.quantities import WEATHER, WEATHER_RANGES
from smogcast.core.tables import WeatherTable, weather_rows

Series: TypeAlias = dict[Hour, float]  # as the service gave them, so that impossible ones can be noticed
SiteWeather: TypeAlias = Mapping[str, Series]  # by variable


def is_plausible(variable: str, value: float) -> bool:
    low, high = WEATHER_RANGES[variable]
    return low <= value <= high


def weather_table(sites: Mapping[int, SiteWeather], hours: Sequence[Hour]) -> WeatherTable:
    """A row for each site and each of these hours that has a value."""
    return weather_rows(
        (site, hour, *(weather.get(variable, {}).get(hour, float("nan")) for variable in WEATHER))
        for site, weather in sites.items()
        for hour in hours
        if any(hour in series for series in weather.values())
    )
