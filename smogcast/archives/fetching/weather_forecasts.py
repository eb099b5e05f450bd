"""Past weather forecasts, from Open-Meteo's previous runs. Its historical service has seen later hours."""

from functools import partial

import pandas as pd

from smogcast.archives.fetching.api_files import WeatherApi, fetch_from_api
from smogcast.archives.fetching.job import Job, months, patiently
from smogcast.archives.weather_forecasts import DAYS_AHEAD, forecast_lines
from smogcast.core.hours import REACH_HOURS, Hour
from smogcast.feeds.client import Client
from smogcast.feeds.open_meteo import previous_runs


def _read(client: Client, first: Hour, last: Hour) -> pd.DataFrame:
    runs = patiently(partial(previous_runs, client, first, last, DAYS_AHEAD))
    return pd.concat(pd.DataFrame(table).assign(days_ahead=days) for days, table in runs.items())


_PREVIOUS_RUNS = WeatherApi(
    "Open-Meteo's archive of forecasts",
    "weather-forecasts/forecasts_{}.csv",
    "Weather forecasts for KNMI's stations as they stood 1 to 4 days earlier, from Open-Meteo.com (CC BY 4.0)",
    months,
    _read,
    forecast_lines,
)


def fetch_weather_forecasts(job: Job) -> None:
    """For the forecasts that are issued in the period."""
    with job.services.previous_runs(job.deadline) as client:
        hours = range(job.first, min(job.last + REACH_HOURS, job.newest) + 1)
        fetch_from_api(job, _PREVIOUS_RUNS, client, [hours])
