"""Made-up air and forecasts whose right scores are known, and the scorekeeper's part of a cycle."""

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import DAY, REACH_HOURS, parse_hour
from smogcast.core.points import Station
from smogcast.core.quantiles import NORMAL_SCORES
from smogcast.core.quantities import missing
from smogcast.forecast.baseline import BASELINE_COPULA
from smogcast.forecast.forecast import Forecast

START = parse_hour("2023-06-01")
STATIONS = tuple(Station(code, "", 52 + n / 10, 5.0) for n, code in enumerate("ABCDEFGHIJKL"))
LEVELS = np.array([50, 50, 90, 50], np.float32)  # PM10 lies well above PM2.5
SPREAD = 5


def noise(days, stations=STATIONS[:2]):
    """Values around LEVELS with a standard deviation of SPREAD, from a day before START."""
    air = np.random.default_rng(0).normal(LEVELS, SPREAD, ((days + 5) * DAY, len(stations), 4)).astype(np.float32)
    return History(stations, START - DAY, air, missing(len(air), 12, 9))


def forecast_at(hour, points=STATIONS[:2], bias=0, spread=SPREAD, weather="forecast", model="test", reach=REACH_HOURS):
    mean = np.tile(LEVELS[:, None] + np.float32(bias), (len(points), 1, reach))
    quantiles = np.maximum(mean[..., None] + np.float32(spread) * NORMAL_SCORES, 0)
    tier, age = np.full(mean.shape[:2], "model"), np.zeros(mean.shape[:2], np.int64)
    return Forecast(hour, tuple(points), mean, quantiles, tier, age, weather, model, BASELINE_COPULA)


def cycle(keeper, history, hour, chosen=None, fitted=False, **forecast):
    known, plain = history.between(history.first, hour), forecast_at(hour, history.stations, **forecast)
    keeper.score(hour, known)
    issued = keeper.corrected(plain)
    keeper.record(issued, plain, known, chosen or history.codes, fitted)
    return issued
