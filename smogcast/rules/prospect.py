"""When a rule is next likely to be met, and how high the air goes on that day."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smogcast.core.days import local_days
from smogcast.core.history import History
from smogcast.core.hours import RULE_HOURS, Hour
from smogcast.core.quantities import Bools, Floats
from smogcast.forecast.days import path_spread
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import Past
from smogcast.rules.measured import air_before, reaches, series, sustained
from smogcast.rules.probability import batches, courses, paths_at
from smogcast.rules.rule import Rule

# Hours that lie further apart than this belong to two spells, such as two afternoons.
_GAP_HOURS = 4


@dataclass(frozen=True)
class Prospect:
    """The next spell of hours in which one rule is likely to be met at one point."""

    peak: float  # the median of the highest value in the spell's local day, whose past hours count too
    peak_high: float  # one path in ten goes higher than this
    first_hour: Hour
    last_hour: Hour
    open_ended: bool = False  # it lasts to the end of tomorrow, or of the forecast
    again: tuple[Hour, Hour] | None = None  # the first and last hour of the spell after it, up to the end of tomorrow


def prospects(rule: Rule, forecast: Forecast, past: History | Past, positions: Sequence[int]) -> list[Prospect]:
    """For the points at these positions in the forecast, which must have the rule's pollutant."""
    issued = forecast.issued
    today, tomorrow = local_days(issued, range(2))
    forecast = forecast.until(max(tomorrow.last - issued, RULE_HOURS))
    gone, split = issued + 1 - today.first, today.last - issued
    before = air_before(past, [point.code for point in forecast.points], issued, 1 + gone + rule.look_back)
    so_far = np.nan_to_num(sustained(rule, series(rule, before))[:, 1:]).max(axis=-1, initial=0)

    found = []
    for batch in batches(np.array(positions, np.int64)):
        values = courses(rule, before[batch], paths_at(forecast, rule.pollutant, batch))
        values = np.fmax(values, np.zeros_like(values), out=values)  # against a scalar, it takes thrice as long
        highest = (
            np.maximum(values[..., :split].max(axis=-1), so_far[batch, None]),
            values[..., split:].max(axis=-1, initial=0),
        )
        peaks = path_spread(np.stack(highest, axis=1)).tolist()
        typical = values.mean(axis=1)
        likely = _likely_hours(rule, reaches(rule, values).mean(axis=1), typical)
        for by_day, level, leads in zip(peaks, typical, likely, strict=True):
            (first, last), *later = _spells(leads)
            on_tomorrow = first + int(level[first : last + 1].argmax()) >= split
            _, peak, high = by_day[on_tomorrow]
            again = (issued + 1 + later[0][0], issued + 1 + later[0][1]) if later else None
            found.append(Prospect(peak, high, issued + 1 + first, issued + 1 + last, last + 1 == len(leads), again))
    return found


def _likely_hours(rule: Rule, share: Floats, typical: Floats) -> Bools:
    """By (point, lead), from the share of paths that meet the rule in each hour, and from their mean."""
    best = share[:, :RULE_HOURS].max(axis=-1, keepdims=True)
    # Where no path meets the level, the highest hour still says when it comes closest.
    closest = np.arange(share.shape[1]) == typical[:, :RULE_HOURS].argmax(axis=-1, keepdims=True)
    return np.asarray(np.where(best > 0, share >= np.minimum(best, rule.probability) / 2, closest))


def _spells(likely: Bools) -> list[tuple[int, int]]:
    spells: list[tuple[int, int]] = []
    for lead in np.flatnonzero(likely).tolist():
        first = spells.pop()[0] if spells and lead - spells[-1][1] <= _GAP_HOURS else lead
        spells.append((first, lead))
    return spells
