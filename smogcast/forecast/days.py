"""Each day's air against its limits, from the forecast's paths joined to the hours that are past."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from smogcast.core.days import LocalDay, local_days
from smogcast.core.history import History
from smogcast.core.hours import DAY, Hour
from smogcast.core.quantiles import PATH_COUNT
from smogcast.core.quantities import POLLUTANTS, Bools, Floats, missing
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import Past, joined_past
from smogcast.forecast.rounding import hundredths
from smogcast.forecast.summary_types import DayAir, Figure, Statistic

# The limit and target values for 2030 of Directive (EU) 2024/2881, annex I, in µg/m³.
DAILY_LIMITS: dict[str, tuple[Statistic, int]] = {
    "NO2": ("daily_mean", 50),
    "O3": ("max_8h_mean", 120),
    "PM10": ("daily_mean", 45),
    "PM25": ("daily_mean", 25),
}
# For one hour it has a limit value for NO2 and an information threshold for ozone, and nothing for particles.
HOURLY_LIMITS = {"NO2": 200, "O3": 180}
USUAL_DAYS = 28
_MIN_USUAL_DAYS = 7
# The directive's demand on a statistic: 18 of 24 hours, or 6 of 8.
MIN_COVERAGE = 0.75
_MEAN_HOURS = 8
# The relative error of a day's statistic from estimated hours, by pollutant, at ten hidden stations in 2022.
_ESTIMATE_ERRORS = np.array([0.2, 0.08, 0.18, 0.2], np.float32)
# Points whose paths are held at once. This keeps memory flat, and the arrays in the processor's cache.
_BATCH = 16


def day_air(
    forecast: Forecast, past: Past, history: History, days: Sequence[LocalDay], estimated: Bools
) -> list[list[dict[str, DayAir]]]:
    """By point and day. `estimated` is by point and pollutant."""
    found: list[list[dict[str, DayAir]]] = [[{} for _ in days] for _ in forecast.points]
    # 72 hours from midnight end an hour short when the clocks go back.
    days = [day for day in days if day.last <= forecast.issued + forecast.reach + 1]
    if not days:
        return found
    first = days[0].first - _MEAN_HOURS + 1
    rows = slice(first - past.first, forecast.issued + 1 - past.first)
    before, doubt = past.air[rows], past.estimated[rows] * _ESTIMATE_ERRORS
    usual = _usual(history, forecast)
    for layer, pollutant in enumerate(POLLUTANTS):
        statistic, limit = DAILY_LIMITS[pollutant]
        daily, peak = _over_paths(forecast, before[..., layer], doubt[..., layer], layer, days)
        medians = np.nan_to_num(np.concatenate([before[..., layer], forecast.quantile(0.5)[:, layer].T]), nan=-np.inf)
        for n, day in enumerate(days):
            columns = (
                _figures(statistic, daily[n], daily[n or -1], limit),
                _figures("max_hour", peak[n], peak[n or -1], HOURLY_LIMITS.get(pollutant)),
                (day.first + medians[day.first - first : day.last - first + 1].argmax(axis=0)).tolist(),
                [None if math.isnan(level) else level for level in usual[layer].tolist()],
                estimated[:, layer].tolist(),
            )
            for point, air in zip(found, map(DayAir, *columns), strict=True):
                if not math.isnan(air.daily.p50):
                    point[n][pollutant] = air
    return found


def day_statistic(statistic: Statistic, values: Floats, known: Floats, first: Hour, day: LocalDay) -> Floats:
    """Over the first axis, whose hours start at `first`. NaN where too many of the day's hours are unknown.

    `known` is 1 or 0, and broadcasts to `values`, which are 0 where it is. An 8-hour mean belongs to the day in which
    it ends.
    """
    width = _MEAN_HOURS if statistic == "max_8h_mean" else 1
    hours = slice(day.first - first - width + 1, day.last - first + 1)
    values, known = values[hours], known[hours]
    if width > 1:
        window = sliding_sums(len(values), width)
        count = np.tensordot(window, known, 1)
        known = (count >= MIN_COVERAGE * width).astype(np.float32)
        values = np.tensordot(window, values, 1)
        values *= known / np.maximum(count, 1)
    count = known.sum(axis=0)
    result = values.sum(axis=0) / np.maximum(count, 1) if statistic == "daily_mean" else values.max(axis=0)
    return np.where(count >= MIN_COVERAGE * DAY, result, np.float32("nan"))


@cache
def sliding_sums(hours: int, width: int) -> Floats:
    """(last hour, hour). Multiplying by it gives running sums, several times faster than a cumulative sum does."""
    offset = np.arange(hours) - np.arange(hours - width + 1)[:, None]
    return ((offset >= 0) & (offset < width)).astype(np.float32)


def path_spread(values: Floats) -> np.ndarray:
    """The p10, p50 and p90 of one value for each path, as they are published. Paths are the last axis."""
    ranked, cuts = np.sort(values), np.array([1, 5, 9]) * values.shape[-1] // 10
    return hundredths((ranked[..., cuts - 1] + ranked[..., cuts]) / 2)


def _over_paths(forecast: Forecast, before: Floats, doubt: Floats, layer: int, days: Sequence[LocalDay]) -> Floats:
    """The daily statistic and the highest hour, each by day, point and path. `before` is by hour and point.

    After the last day comes today once more, with the hours `before` off by their relative `doubt` in each path.
    """
    pollutant, first = POLLUTANTS[layer], forecast.issued - len(before) + 1
    results = missing(2, len(days) + 1, len(forecast.points), PATH_COUNT)
    published = np.flatnonzero(forecast.published[:, layer])
    for start in range(0, len(published), _BATCH):
        batch = published[start : start + _BATCH]
        courses = np.empty((len(before) + forecast.reach, len(batch), PATH_COUNT), np.float32)
        known = np.ones((len(courses), len(batch), 1), np.float32)
        known[: len(before), :, 0] = np.isfinite(before[:, batch])
        courses[: len(before)] = np.nan_to_num(before[:, batch, None])
        courses[len(before) :] = np.moveaxis(forecast.paths(pollutant, batch), -1, 0)
        for n, day in enumerate([*days, days[0]]):
            if n == len(days):
                courses[: len(before)] *= np.exp(doubt[:, batch, None] * forecast.copula[layer, :, 0])
            results[0, n, batch] = day_statistic(DAILY_LIMITS[pollutant][0], courses, known, first, day)
            results[1, n, batch] = day_statistic("max_hour", courses, known, first, day)
    return results


def _figures(statistic: Statistic, central: Floats, paths: Floats, limit: int | None) -> list[Figure]:
    """From (point, path) values. Only `paths` doubt the estimated hours, so that the median is the one of alerts."""
    (low, _, high), median = path_spread(paths).T, path_spread(central)[:, 1]
    spread = np.stack([np.minimum(low, median), median, np.maximum(high, median)], axis=-1).tolist()
    if limit is None:
        return [Figure(statistic, p10, p50, p90, None, None) for p10, p50, p90 in spread]
    reaching = (hundredths(paths) >= limit).sum(axis=-1)
    chances = (np.floor(100 * reaching / PATH_COUNT + 0.5) / 100).tolist()
    return [Figure(statistic, p10, p50, p90, limit, p) for (p10, p50, p90), p in zip(spread, chances, strict=True)]


def _usual(history: History, forecast: Forecast) -> np.ndarray:
    """(pollutant, point)"""
    days = local_days(forecast.issued, range(-USUAL_DAYS, 0))
    first = days[0].first - _MEAN_HOURS + 1
    past = joined_past(history, forecast.points, days[-1].last, hours=days[-1].last - first + 1)
    usual = missing(len(POLLUTANTS), len(forecast.points))
    for layer, pollutant in enumerate(POLLUTANTS):
        air = np.ascontiguousarray(past.air[..., layer])
        values, known = np.fmax(air, 0), np.isfinite(air).astype(np.float32)
        ranked = np.sort([day_statistic(DAILY_LIMITS[pollutant][0], values, known, first, day) for day in days], axis=0)
        count = np.isfinite(ranked).sum(axis=0)
        middle = np.take_along_axis(ranked, np.array([(count - 1) // 2, count // 2]), axis=0).mean(axis=0)
        usual[layer] = np.where(count >= _MIN_USUAL_DAYS, middle, np.nan)
    return hundredths(usual)
