"""Instruments that have stopped following the air: stuck, dead or zeroed."""

from collections.abc import Iterator

import numpy as np

from smogcast.core.hours import DAY
from smogcast.core.quantities import Floats, Ints
from smogcast.quality.limits import Limits
from smogcast.quality.neighbours import Neighbours, network_mean, ranked
from smogcast.quality.readings import Readings
from smogcast.quality.screened import Reason

_ABOUT_ZERO = 3
_DEAD_LEVEL, _DEAD_SPREAD = 1, 2
# So many readings within such a spread, above such a level. High air is restless, and real ozone can rest at zero.
_STUCK = ((7, 0, _DEAD_LEVEL), (4, 0, 60), (6, 1.5, 100), (DAY, 2, 15))
_RELAPSE_LEVEL, _RELAPSE_SPREAD = 60, 1.5
_DEAD_HOURS = 6


def instrument_faults(
    grid: Floats, limits: Limits, neighbours: Neighbours
) -> Iterator[tuple[Reason, tuple[Ints, Ints]]]:
    """Each reason with its cells in one pollutant's (hour, station) grid. A later reason is the better one."""
    readings, mean = Readings(grid), network_mean(grid)
    values = readings.values

    def among_higher(which: Ints, level: float) -> Ints:
        which = which[mean[readings.cells(which)[0]] >= level / 2]
        return which[ranked(neighbours.readings(grid, *readings.cells(which)), 0.5) >= level]

    low = values <= _ABOUT_ZERO
    # The mean of three, so that noise does not bring a dead instrument to life for an hour.
    lifeless = low & (values + np.roll(values, 1) + np.roll(values, 2) <= 3 * _DEAD_LEVEL)
    dead = readings.flat(lifeless, DAY, _DEAD_SPREAD)
    low[dead] = lifeless[dead] = False
    zeros = np.flatnonzero(low)
    yield "zeroed", readings.cells(_after_fall(readings, zeros, limits.fall))
    yield "zeroed", readings.cells(among_higher(zeros, limits.around_zeroed))
    yield "dead", readings.cells(among_higher(readings.flat(lifeless, _DEAD_HOURS, _DEAD_SPREAD), limits.around_dead))
    yield "dead", readings.cells(dead)
    stuck = np.unique(np.concatenate([readings.flat(values > level, count, spread) for count, spread, level in _STUCK]))
    yield "stuck", readings.cells(stuck)
    if len(stuck):
        yield "stuck", readings.cells(_relapses(readings, stuck))


def _relapses(readings: Readings, stuck: Ints) -> Ints:
    """High readings back at the value that the instrument was stuck at within the last day: a twitch is no repair."""
    high = np.flatnonzero(readings.values > _RELAPSE_LEVEL)
    high = high[high > stuck[0]]
    stuck_at = readings.at(high, stuck[np.searchsorted(stuck, high) - 1], DAY)
    return np.asarray(high[np.abs(readings.values[high] - stuck_at) <= _RELAPSE_SPREAD])


def _after_fall(readings: Readings, zeros: Ints, fall: float) -> Ints:
    """Those of `zeros` in a run that began straight after high air, which takes two readings: one may be a spike."""
    starts = np.maximum.accumulate(np.where(np.diff(zeros, prepend=-2) > 1, zeros, 0))
    last, earlier = (readings.at(zeros, starts - back, DAY + back) for back in (1, 2))
    return zeros[(np.minimum(last, earlier) >= fall) & readings.near(starts, starts - 1, 3)]
