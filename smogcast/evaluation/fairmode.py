"""The FAIRMODE forecast quality objective, for forecasts issued as each day begins.

The formula and its constants are those that MET Norway's pyaerocom cites from the FAIRMODE guidance, version 3.3.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from smogcast.core.history import History
from smogcast.core.hours import DAY
from smogcast.core.quantities import POLLUTANTS, Floats
from smogcast.evaluation.day_forecast import DayForecast, is_midnight
from smogcast.evaluation.scores import ratio, rmse
from smogcast.forecast.days import MIN_COVERAGE
from smogcast.rules.measured import sustained
from smogcast.rules.rule import Rule

# Pollutant: (the day's quantity, hours in its mean, relative uncertainty, reference value, its fixed share)
_PARAMETERS = {
    "NO2": ("highest hour", 1, 0.24, 200, 0.20),
    "O3": ("highest 8-hour mean", 8, 0.18, 120, 0.79),
    "PM10": ("daily mean", DAY, 0.28, 50, 0.25),
    "PM25": ("daily mean", DAY, 0.36, 25, 0.50),
}
_RULES = {
    pollutant: Rule.model_validate({"name": "day", "pollutant": pollutant, "level": level, "average_hours": hours})
    for pollutant, (_, hours, _, level, _) in _PARAMETERS.items()
}
MIN_DAYS = 3
OBJECTIVE_SHARE = 0.9


def indicator(pollutant: str, forecast: Floats, measured: Floats, persistence: Floats) -> np.ndarray:
    """MQI over the first axis. At most 1 meets the objective."""
    _, _, relative, reference, fixed = _PARAMETERS[pollutant]
    uncertainty = relative * np.sqrt((1 - fixed**2) * persistence**2 + (fixed * reference) ** 2)
    allowance = np.abs(measured - persistence) + uncertainty
    return ratio(rmse(forecast, measured, axis=0), rmse(allowance, np.zeros(()), axis=0))


def daily_value(pollutant: str, two_days: Floats) -> Floats:
    """The quantity scored, for the second of two days on the last axis."""
    means = sustained(_RULES[pollutant], two_days)[..., -DAY:]
    if _RULES[pollutant].average_hours == DAY:
        return means[..., -1]
    return np.where(np.isfinite(means).mean(axis=-1) >= MIN_COVERAGE, np.fmax.reduce(means, axis=-1), np.nan)


def objective(history: History, forecasts: Sequence[DayForecast]) -> pd.DataFrame:
    """One row a pollutant, over the stations with at least MIN_DAYS days."""
    days = []
    for forecast in (forecast for forecast in forecasts if is_midnight(forecast.issued)):
        air = np.moveaxis(history.between(forecast.issued + 1 - 2 * DAY, forecast.issued + DAY).air, 0, -1)
        # The first 8-hour means of a day reach back into the evening before, which is measured by then.
        forecast_days = np.concatenate([air[..., DAY:-DAY], forecast.mean], axis=-1)
        courses = np.stack([forecast_days, air[..., DAY:], air[..., :-DAY]])
        days.append([daily_value(pollutant, courses[:, :, n]) for n, pollutant in enumerate(POLLUTANTS)])
    rows = {}
    for pollutant, values in zip(POLLUTANTS, np.stack(days, axis=2) if days else [], strict=False):
        known = np.isfinite(values).all(axis=0)
        stations = known.sum(axis=0) >= MIN_DAYS
        if stations.any():
            ours, measured, persistence = np.where(known, values, np.nan)[..., stations]
            scores = indicator(pollutant, ours, measured, persistence)
            rows[pollutant] = {
                "quantity": _PARAMETERS[pollutant][0],
                "stations": int(stations.sum()),
                "mqi": np.quantile(scores, OBJECTIVE_SHARE),
                "passing": np.mean(scores <= 1),
                "met": "yes" if np.mean(scores <= 1) >= OBJECTIVE_SHARE else "no",
                "persistence_mqi": np.quantile(
                    indicator(pollutant, persistence, measured, persistence), OBJECTIVE_SHARE
                ),
                "rmse": float(rmse(ours, measured)),
                "persistence_rmse": float(rmse(persistence, measured)),
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("pollutant")
