"""Catches a weather variable that is read wrongly, as when a service changes a name or a unit.

Each poll brings a whole day from both weather feeds, so such a mistake shows at once and in every hour. The day is
compared with the weather that models are trained on, and between the feeds.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smogcast.core.hours import DAY, Hour
from smogcast.core.quantities import WEATHER, Floats
from smogcast.core.tables import WeatherTable, weather_grid
from smogcast.feeds.source import WITHDRAWN, Poll


class _Known(NamedTuple):
    """The ranges are those of KNMI's 12 sites in 2012-2022, widened for the records to come."""

    unit: str
    hourly: tuple[float, float]
    daily: tuple[float, float]  # the mean over the sites and a day
    tolerance: float  # between the feeds, over a day: the mean difference, or for _AMOUNTS a factor


_KNOWN = {
    "temperature": _Known("°C", (-28, 45), (-17, 34), 3.5),
    "humidity": _Known("%", (5, 105), (25, 101), 22),
    "pressure": _Known("hPa", (950, 1060), (960, 1056), 4),
    "wind_speed": _Known("m/s", (0, 35), (0.5, 16), 1.6),
    "wind_direction": _Known("°", (0, 360), (0, 360), 65),
    "gust": _Known("m/s", (0, 48), (1.2, 26), 1.6),
    "radiation": _Known("W/m²", (0, 1150), (1, 420), 2.5),
    "rain": _Known("mm", (0, 100), (0, 4), 2),
    "cloud": _Known("okta", (0, 8), (0, 8), 5),
}
# What is added to both means before they are divided, since small amounts differ by large factors.
_AMOUNTS = {"wind_speed": 1, "gust": 1, "radiation": 10}
_MIN_VALUES = 4 * DAY  # a third of a day's, so that one site or one front decides nothing
_MAX_SHARE_OUTSIDE = 0.2
_MIN_WIND_FOR_DIRECTION = 2.5
# Of two feeds that disagree, one is still believed if only the other's day lies this many deviations from the usual.
_RARE = 3


def without_far_off_weather(polls: Sequence[Poll], newest: Hour) -> list[Poll]:
    """Each feed's poll with such variables withdrawn, and with the reasons in its report."""
    tables = {n: poll.observed if len(poll.observed) else poll.modelled for n, poll in enumerate(polls)}
    reasons = {n: _outside_training(table) for n, table in tables.items() if len(table) >= _MIN_VALUES}
    days = {n: weather_grid(tables[n], newest - DAY + 1, newest, as_given=True) for n in reasons}
    measured = [n for n in reasons if len(polls[n].observed)]
    for one, other in ((one, other) for one in measured for other in reasons if other not in measured):
        in_both = ~np.isnan([days[one], days[other]]).all(axis=-1).any(axis=0)
        sides = {n: _by_variable(days[n][in_both]) for n in (one, other)}
        for variable in set(WEATHER) - reasons[one].keys() - reasons[other].keys():
            if reason := _disagreement(variable, *sides.values()):
                means = {n: float(np.nanmean(side[variable])) for n, side in sides.items()}
                for n in [n for n, mean in means.items() if abs(_z_score(variable, mean, newest)) > _RARE] or sides:
                    reasons[n][variable] = reason
    return [_without(poll, reasons[n]) if reasons.get(n) else poll for n, poll in enumerate(polls)]


def _by_variable(values: Floats) -> dict[str, Floats]:
    return dict(zip(WEATHER, np.where(values > WITHDRAWN, values, np.nan).T, strict=True))


def _outside_training(table: WeatherTable) -> dict[str, str]:
    reasons = {}
    whole_day = len(set(table["hour"].tolist())) >= DAY * 3 // 4
    for variable, (unit, hourly, daily, _) in _KNOWN.items():
        values = table[variable][table[variable] > WITHDRAWN]
        outside = (values < hourly[0]) | (values > hourly[1])
        if not len(values):
            reasons[variable] = "the feed gives none"
        elif len(values) < _MIN_VALUES:
            continue
        elif outside.mean() > _MAX_SHARE_OUTSIDE:
            reasons[variable] = f"{outside.mean():.0%} of its values lie outside {hourly[0]} to {hourly[1]} {unit}"
        elif whole_day and not daily[0] <= (mean := values[~outside].mean()) <= daily[1]:
            reasons[variable] = f"its mean of {mean:.1f} {unit} lies outside {daily[0]} to {daily[1]}"
    return reasons


def _disagreement(variable: str, observed: dict[str, Floats], modelled: dict[str, Floats]) -> str:
    unit, hourly, _, tolerance = _KNOWN[variable]
    pairs = np.array([observed[variable], modelled[variable]])
    both = ((pairs >= hourly[0]) & (pairs <= hourly[1])).all(axis=0)
    if variable == "wind_direction":
        both &= np.minimum(observed["wind_speed"], modelled["wind_speed"]) >= _MIN_WIND_FOR_DIRECTION
    if both.sum() < _MIN_VALUES:
        return ""
    measured, model = pairs[:, both]
    if variable in _AMOUNTS:
        low, high = sorted(side.mean() + _AMOUNTS[variable] for side in (measured, model))
        means = f"its mean is {measured.mean():.1f} {unit} as measured and {model.mean():.1f} as modelled"
        return means if high > tolerance * low else ""
    gaps = np.abs(measured - model)
    gap = (np.minimum(gaps, 360 - gaps) if variable == "wind_direction" else gaps).mean()
    return f"measured and modelled values differ by {gap:.1f} {unit} on average" if gap > tolerance else ""


def _z_score(variable: str, mean: float, hour: Hour) -> float:
    """Of a day's mean in the climate of 2012-2022; 0 where any day is about as likely."""
    winter = math.cos(2 * math.pi * (hour / DAY - 23) / 365.25)
    logarithm = math.log1p(max(mean, 0))
    scores = {
        "temperature": (mean - 10.9 + 7.4 * winter) / 3.1,
        "humidity": (mean - 80) / 9.6,
        "pressure": (mean - 1015.5) / 9.7,
        "wind_speed": (logarithm - 1.6) / 0.32,
        "gust": (logarithm - 2.04) / 0.33,
    }
    return scores.get(variable, 0)


def _without(poll: Poll, reasons: dict[str, str]) -> Poll:
    def withdrawn(table: WeatherTable) -> WeatherTable:
        table = table.copy()
        for name in reasons:
            table[name][~np.isnan(table[name])] = WITHDRAWN
        return table

    unused = {variable: reasons[variable] for variable in WEATHER if variable in reasons}
    return replace(
        poll,
        observed=withdrawn(poll.observed),
        modelled=withdrawn(poll.modelled),
        reports=tuple(replace(report, unused_weather=unused) for report in poll.reports),
    )
