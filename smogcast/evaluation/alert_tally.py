"""Sets the alerts that stood against the episodes that were measured."""

from typing import NamedTuple, Self

import numpy as np

from smogcast.core.hours import RULE_HOURS
from smogcast.core.quantities import Bools, Floats, Ints
from smogcast.forecast.days import MIN_COVERAGE
from smogcast.rules.measured import onsets


class AlertTally(NamedTuple):
    """For one rule, at each station."""

    episodes: Ints  # how often the level was reached, counting one that was under way at the start
    hits: Ints  # episodes with an alert in the 24 hours before their onset
    misses: Ints  # episodes with forecasts in those hours, but no alert
    alerts: Ints  # how many were raised
    false_alarms: Ints  # alerts that have ended without the level being reached

    @classmethod
    def of(cls, met: Floats, stood: Floats, hours: slice = slice(None)) -> Self:
        """Counts what began in these `hours`. Both arrays are (station, hour): 1, 0, or NaN for unknown."""
        onset, watched = onsets(met == 1), ~np.isnan(stood)
        episodes = onsets(((met == 1) & np.logical_or.accumulate(watched, axis=1))[:, hours])
        warned = _in_the_day_before(stood == 1)
        events = onset & warned, onset & _in_the_day_before(watched) & ~warned, *_alerts(met, stood)
        return cls(episodes.sum(axis=1), *(event[:, hours].sum(axis=1) for event in events))


def _alerts(met: Floats, stood: Floats) -> tuple[Bools, Bools]:
    """The hours at which an alert was raised, and those of them that proved false.

    An alert answers for the hours in which it stood, and at least for the 24 that its first forecast looked ahead.
    It is judged once they are over, if enough of them were measured. It outlasts hours in which no daemon ran.
    """
    raised, false = np.zeros((2, *stood.shape), np.bool_)
    for station in np.flatnonzero((stood == 1).any(axis=1)):
        hours = np.flatnonzero(~np.isnan(stood[station]))
        change = np.diff(stood[station, hours], prepend=0)
        starts, ends = hours[change > 0], hours[change < 0]
        raised[station, starts] = True
        for start, end in zip(starts, ends, strict=False):
            last = max(end, start + RULE_HOURS)
            outcome = met[station, start : last + 1]
            known = last < met.shape[1] and np.mean(~np.isnan(outcome)) >= MIN_COVERAGE
            false[station, start] = known and not (outcome == 1).any()
    return raised, false


def _in_the_day_before(flags: Bools) -> Bools:
    running = np.cumsum(np.pad(flags, ((0, 0), (RULE_HOURS + 1, 0))), axis=1)
    return np.asarray(running[:, RULE_HOURS:-1] > running[:, : -RULE_HOURS - 1])
