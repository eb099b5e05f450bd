"""What a rule compares with its level, and what the measurements say about it."""

import math
from collections.abc import Sequence

import numpy as np

from smogcast.core import lki
from smogcast.core.history import History
from smogcast.core.hours import DAY, Hour
from smogcast.core.quantities import POLLUTANTS, Bools, Floats, missing
from smogcast.forecast.days import MIN_COVERAGE, sliding_sums
from smogcast.forecast.past import Past
from smogcast.rules.rule import INDEX, Rule

# In float32, a mean of values that lie exactly on the level can fall just short of it.
_ROUNDING = 1e-4


def measured_air(history: History, codes: Sequence[str], first: Hour, last: Hour) -> Floats:
    """(station, pollutant, hour), as it was believed at hour `last`."""
    return np.moveaxis(history.known_at(last, last - first + 1).air[:, history.positions(codes)], 0, -1)


def air_before(past: History | Past, codes: Sequence[str], hour: Hour, hours: int) -> Floats:
    """(point, pollutant, hour) for the `hours` up to `hour`. Points and hours that `past` lacks are missing."""
    known = past.known_at(hour, hours) if isinstance(past, History) else past
    columns = {code: n for n, code in enumerate(known.codes)}
    present = [n for n, code in enumerate(codes) if code in columns]
    rows = np.arange(max(known.first, hour - hours + 1), min(known.last, hour) + 1)[:, None]
    air = missing(hours, len(codes), len(POLLUTANTS))
    air[rows - hour - 1, present] = known.air[rows - known.first, [columns[codes[n]] for n in present]]
    return np.moveaxis(air, 0, -1)


def series(rule: Rule, air: Floats) -> Floats:
    """The rule's own quantity, from (station, pollutant, …) values."""
    return lki.index(air, axis=1) if rule.pollutant == INDEX else air[:, POLLUTANTS.index(rule.pollutant)]


def sustained(rule: Rule, values: Floats) -> Floats:
    """For each hour after the first `rule.look_back`, the lowest running mean of the run that ends there.

    Hours are the last axis. The result is NaN where too many of them are missing.
    """
    if rule.average_hours > 1:
        # With the hours outermost, as in paths, what follows runs along long rows.
        means = _running_means(np.moveaxis(values, -1, 0).reshape(values.shape[-1], -1), rule.average_hours)
        values = np.moveaxis(means.reshape(len(means), *values.shape[:-1]), 0, -1)
    length = values.shape[-1] - rule.run_hours + 1
    lowest = values[..., :length]
    for shift in range(1, rule.run_hours):
        lowest = np.minimum(lowest, values[..., shift : shift + length])
    return lowest


def reaches(rule: Rule, values: Floats) -> Bools:
    return np.asarray(values >= rule.level - _ROUNDING)


def measured(rule: Rule, history: History, codes: Sequence[str], first: Hour, last: Hour) -> Floats:
    """`sustained` on the measurements, as (station, hour) from `first` to `last`."""
    return sustained(rule, series(rule, measured_air(history, codes, first - rule.look_back, last)))


def verdict(rule: Rule, values: Floats) -> Floats:
    """1 if `sustained` values reach the level in any hour, 0 if not; NaN where too many hours are missing to say."""
    enough = np.isfinite(values).mean(axis=-1) >= MIN_COVERAGE
    met = reaches(rule, values).any(axis=-1)
    return np.where(met | enough, met, np.nan).astype(np.float32)


def onsets(met: Bools) -> Bools:
    """The hours, along the last axis, that meet a rule after a DAY of hours that did not."""
    hours = np.arange(met.shape[-1])
    last_met = np.maximum.accumulate(np.where(met, hours, -DAY - 1), axis=-1)
    first = met.copy()
    first[..., 1:] &= hours[1:] - last_met[..., :-1] > DAY
    return first


def _running_means(by_hour: Floats, width: int) -> Floats:
    window, unknown = sliding_sums(len(by_hour), width), np.isnan(by_hour)
    if not unknown.any():
        return np.asarray(window @ by_hour / width)
    count = window @ (~unknown).astype(np.float32)
    count[count < math.ceil(MIN_COVERAGE * width)] = np.nan
    return np.asarray(window @ np.where(unknown, 0, by_hour) / count)
