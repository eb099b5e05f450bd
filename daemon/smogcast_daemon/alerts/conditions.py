"""What the forecast and the last hours say about each rule in one cycle."""

from collections.abc import Sequence

import numpy as np

from smogcast.core import lki
from smogcast.core.history import newest_of
from smogcast.core.hours import RULE_HOURS, Hour
from smogcast.core.quantities import POLLUTANTS, Bools, Floats, Ints, missing
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import Past
from smogcast.forecast.summary_types import ESTIMATED_TIERS
from smogcast.rules.measured import air_before, reaches, series, sustained
from smogcast.rules.probability import probabilities
from smogcast.rules.prospect import Prospect, prospects
from smogcast.rules.rule import INDEX, Rule
from smogcast_daemon.alerts.status import Exceedance

# An exceedance holds for this many hours, so that one which arrives late is not missed.
_EXCEEDED_HOURS = 3
# For a late feed, its newest hour still counts at this age.
_LATE_HOURS = 6
# The hysteresis: an hour is calm once the probability is below this share of the firing probability.
_CALM_SHARE = 1 / 3


class Conditions:
    """At the points of `past`, which are those of the forecast. Arrays are (rule, point) or (point, pollutant)."""

    def __init__(self, rules: Sequence[Rule], forecast: Forecast | None, past: Past, stale_after_hours: int) -> None:
        self.rules, self.points, self.codes, self.hour = rules, past.points, past.codes, past.last
        self._forecast, self._past = forecast, past
        shape = len(rules), len(self.codes)
        self.covered = np.array([[rule.covers(code) for code in self.codes] for rule in rules], np.bool_).reshape(shape)
        self.probability = probabilities(rules, forecast, past) if forecast else missing(*shape)
        self.tier = forecast.tier if forecast else np.full(past.air.shape[1:], "")

        measured = np.where(past.estimated, np.float32("nan"), past.air)
        own, around = _newest_hour(measured, self.hour), _newest_hour(past.air, self.hour)
        self.newest: Hour = int(around.max(initial=0))
        # While the forecast leans on a point's own instrument, only that instrument can show that the air is clean.
        self.evidence: Ints = np.where(np.isin(self.tier, ESTIMATED_TIERS), around, own)
        self.silent: Bools = (self.tier == "neighbours") | ((own > 0) & (self.hour - own > stale_after_hours))
        self.informed: Bools = (self.tier != "") & (self.hour - around <= stale_after_hours)

        hours = _LATE_HOURS + 1 + max((rule.look_back for rule in rules), default=0)
        self._air = air_before(past, self.codes, self.hour, hours)
        only_measured = air_before(
            Past(past.points, past.first, measured, past.estimated), self.codes, self.hour, hours
        )
        self._measured = [self._exceeding(rule, only_measured, own) for rule in rules]
        self._estimated = [self._exceeding(rule, self._air, around) for rule in rules]
        either = np.isfinite(np.fmax(self._measured, self._estimated)).reshape(*shape, _LATE_HOURS + 1)
        self._exceeded = self.covered & either.any(axis=-1)
        firing_from = np.array([rule.probability for rule in rules], np.float32)[:, None]
        self.holds: Bools = self._exceeded | (self.probability >= firing_from)
        self.calm: Bools = ~self.covered | (~self._exceeded & (self.probability < _CALM_SHARE * firing_from))

    @property
    def known(self) -> frozenset[str]:
        """The points that have a forecast, all of which rests on recent data."""
        known = self.informed.any(axis=1) & (self.informed == (self.tier != "")).all(axis=1)
        return frozenset(self.codes[n] for n in np.flatnonzero(known))

    def exceedances(self, rule: int, point: int) -> tuple[Exceedance | None, Exceedance | None]:
        """The measured one or else the estimated one, with None for the other."""
        if not self._exceeded[rule, point]:
            return None, None
        measured = self._highest(self._measured[rule][point])
        return measured, None if measured else self._highest(self._estimated[rule][point])

    def prospects(self, rule: int, points: Sequence[int]) -> dict[int, Prospect]:
        """For those of `points` that have a forecast."""
        points = [n for n in points if np.isfinite(self.probability[rule, n])]
        if not (self._forecast and points):
            return {}
        return dict(zip(points, prospects(self.rules[rule], self._forecast, self._past, points), strict=True))

    def pollutant(self, rule: int, point: int) -> str:
        """The one behind the rule: for the index, the one that sets it."""
        if self.rules[rule].pollutant != INDEX:
            return self.rules[rule].pollutant
        if self._forecast is None or self._exceeded[rule, point]:
            return lki.leading_pollutant(self._air[point, :, -1 - _LATE_HOURS :])
        return lki.leading_pollutant(self._forecast.quantile(0.8)[point, :, :RULE_HOURS])

    def _exceeding(self, rule: Rule, air: Floats, newest: Ints) -> Floats:
        """(point, hour): the values that meet the rule and still count, and NaN elsewhere."""
        hours = np.arange(self.hour - _LATE_HOURS, self.hour + 1)
        values = sustained(rule, series(rule, air[..., -len(hours) - rule.look_back :]))
        newest = newest.max(axis=1) if rule.pollutant == INDEX else newest[:, POLLUTANTS.index(rule.pollutant)]
        counts = (hours <= newest[:, None]) & (hours >= np.minimum(newest, self.hour + 1 - _EXCEEDED_HOURS)[:, None])
        return np.where(counts & reaches(rule, values), values, np.float32("nan"))

    def _highest(self, values: Floats) -> Exceedance | None:
        newest_first = np.fmax(values[::-1], 0)
        age = int(newest_first.argmax())
        return Exceedance(value=float(newest_first[age]), hour=self.hour - age) if newest_first[age] else None


def _newest_hour(air: Floats, hour: Hour) -> Ints:
    """0 where there is nothing."""
    value, age = newest_of(air)
    return np.where(np.isnan(value), 0, hour - age)
