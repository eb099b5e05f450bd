"""Running sums of the errors in the highest hour of each forecast's first 24."""

from typing import Self

import numpy as np
import pandas as pd

from smogcast.core.hours import DAY
from smogcast.core.quantities import POLLUTANTS
from smogcast.evaluation.case import Case
from smogcast.evaluation.scores import coverage_each, ratio
from smogcast.forecast.days import MIN_COVERAGE
from smogcast.forecast.forecast import Forecast

# Forecasts closer together than this mostly share their maximum, and paths are dear. It is prime to 24.
MIN_GAP_HOURS = 7
_SUMS = ("cases", "measured", "error", "squared", "highest_mean_error", "yesterday", "covered")


class MaximumScores:
    """The forecast maximum is the mean of the joint paths' maxima: the highest hourly mean is bound to be too low."""

    def __init__(self) -> None:
        self._sums = np.zeros((len(POLLUTANTS), len(_SUMS)))

    def absorb(self, other: Self) -> None:
        self._sums += other._sums

    def add(self, forecast: Forecast, case: Case) -> None:
        for index, pollutant in enumerate(POLLUTANTS):
            courses = np.stack([values[:, index, :DAY] for values in (case.measured, case.mean, case.naive.yesterday)])
            stations = np.flatnonzero(np.isfinite(courses[0]).mean(axis=-1) >= MIN_COVERAGE)
            if not len(stations):
                continue
            known = np.isfinite(courses[0, stations])
            measured, highest_mean, yesterday = np.where(known, courses[:, stations], -np.inf).max(axis=-1)
            paths = np.where(known[:, None], forecast.until(DAY).paths(pollutant, stations), -np.inf).max(axis=-1)
            error = paths.mean(axis=-1) - measured
            low, high = np.quantile(paths, [0.1, 0.9], axis=-1)
            each = [
                np.ones_like(measured),
                measured,
                error,
                error**2,
                highest_mean - measured,
                (yesterday - measured) ** 2,
                coverage_each(low, high, measured),
            ]
            self._sums[index] += np.sum(each, axis=-1)

    def table(self) -> pd.DataFrame:
        """By pollutant. `yesterday_rmse` is of repeating the maximum of the newest 24 hours."""
        means = dict(zip(_SUMS, ratio(self._sums.T, self._sums[:, 0]), strict=True))
        columns = {
            "cases": self._sums[:, 0].astype(np.int64),
            "measured": means["measured"],
            "rmse": np.sqrt(means["squared"]),
            "yesterday_rmse": np.sqrt(means["yesterday"]),
            "bias": means["error"],
            "highest_mean_bias": means["highest_mean_error"],
            "coverage": means["covered"],
        }
        table = pd.DataFrame(columns, pd.Index(POLLUTANTS, name="pollutant"))
        return table[table["cases"] > 0]
