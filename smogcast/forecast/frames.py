"""The two tables as data frames, for the Python API. The daemon does without pandas."""

import numpy as np
import pandas as pd

from smogcast.core.hours import end_of, iso
from smogcast.core.quantities import POLLUTANTS
from smogcast.forecast.day_table import DAY_COLUMNS, day_rows
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.summary import Summary
from smogcast.forecast.table import COLUMNS, VALUE_COLUMNS, in_hundredths

_TEXT_COLUMNS = ("issued_at", "station", "pollutant", "date", "statistic", "peak_at", "tier", "name")


def forecast_frame(forecast: Forecast) -> pd.DataFrame:
    """One row for each published series and lead, with the values of the CSV and times in UTC."""
    series = np.nonzero(forecast.published)
    station, pollutant = (np.repeat(index, forecast.reach) for index in series)
    leads = np.tile(np.arange(1, forecast.reach + 1), len(series[0]))
    issued = pd.Timestamp(end_of(forecast.issued))
    values = in_hundredths(forecast, *series).reshape(len(leads), len(VALUE_COLUMNS)) / 100
    columns = {
        "issued_at": issued,
        "station": np.array([entry.code for entry in forecast.points], np.str_)[station],
        "pollutant": np.array(POLLUTANTS)[pollutant],
        "valid_at": issued + pd.to_timedelta(leads, unit="h"),
        "lead_hours": leads,
        "tier": forecast.tier[station, pollutant],
        "weather": np.array(forecast.weather_by_lead)[leads - 1],
        "input_age_hours": forecast.input_age[station, pollutant],
        "model": forecast.model,
        **dict(zip(VALUE_COLUMNS, values.T, strict=True)),
    }
    return pd.DataFrame({name: columns[name] for name in COLUMNS})


def days_frame(summary: Summary) -> pd.DataFrame:
    """The values of the CSV, with times in UTC, `date` as a date and NaN for what is unknown."""
    frame = pd.DataFrame(list(day_rows(summary, str, iso)), columns=DAY_COLUMNS)
    frame = frame.astype({name: float for name in DAY_COLUMNS if name not in _TEXT_COLUMNS})
    return frame.assign(**{name: pd.to_datetime(frame[name], utc=True) for name in ("issued_at", "peak_at")})
