"""How likely a rule is to be met in the next RULE_HOURS: the forecast's joint paths, joined to the hours before."""

from collections.abc import Sequence

import numpy as np

from smogcast.core import lki
from smogcast.core.history import History
from smogcast.core.hours import RULE_HOURS
from smogcast.core.quantities import POLLUTANTS, Floats, Ints, missing
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import Past
from smogcast.rules.measured import air_before, reaches, series, sustained
from smogcast.rules.rule import INDEX, Rule

# Points whose paths are held at once. This keeps memory flat, and the arrays in the processor's cache.
_BATCH = 16


def probabilities(rules: Sequence[Rule], forecast: Forecast, past: History | Past) -> Floats:
    """(rule, point); NaN where the rule does not cover the point, or there is no forecast for it."""
    forecast = forecast.until(RULE_HOURS)
    codes = [point.code for point in forecast.points]
    before = air_before(past, codes, forecast.issued, 1 + max((rule.look_back for rule in rules), default=0))
    # The paths' tails carried on to 3.7 standard deviations, which one hour in 10,000 exceeds.
    ceiling = 3 * forecast.quantile(0.99) - 2 * forecast.quantile(0.95)
    chances = missing(len(rules), len(codes))
    within_reach = np.zeros(chances.shape, np.bool_)
    for n, rule in enumerate(rules):
        future = series(rule, ceiling)
        applies = np.isfinite(future[:, 0]) & np.array([rule.covers(code) for code in codes], np.bool_)
        chances[n, applies] = 0
        within_reach[n] = applies & reaches(rule, courses(rule, before, future[:, None])).any(axis=(1, 2))

    for pollutant in {rule.pollutant for rule in rules}:
        group = [n for n, rule in enumerate(rules) if rule.pollutant == pollutant]
        for batch in batches(np.flatnonzero(within_reach[group].any(axis=0))):
            paths = paths_at(forecast, pollutant, batch)
            for n in group:
                if (wanted := within_reach[n, batch]).any():
                    met = reaches(rules[n], courses(rules[n], before[batch], paths))
                    chances[n, batch[wanted]] = met.any(axis=-1).mean(axis=-1)[wanted]
    return chances


def batches(positions: Ints) -> list[Ints]:
    return [positions[start : start + _BATCH] for start in range(0, len(positions), _BATCH)]


def paths_at(forecast: Forecast, pollutant: str, positions: Ints) -> Floats:
    """(point, path, lead) of a pollutant or of the index."""
    if pollutant == INDEX:
        return lki.index(np.stack([forecast.paths(name, positions) for name in POLLUTANTS]), axis=0)
    return forecast.paths(pollutant, positions)


def courses(rule: Rule, before: Floats, paths: Floats) -> Floats:
    """`sustained` for each (point, path, lead), given the (point, pollutant, hour) air before them."""
    if not rule.look_back:
        return paths
    joined = np.empty((rule.look_back + paths.shape[-1], *paths.shape[:2]), np.float32).transpose(1, 2, 0)
    joined[..., : rule.look_back] = series(rule, before[..., -rule.look_back :])[:, None]
    joined[..., rule.look_back :] = paths
    return sustained(rule, joined)
