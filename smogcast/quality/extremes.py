"""High readings need a witness: the hour before, a neighbour, a sister pollutant, or else the hour after."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from smogcast.core.hours import Hour, local_end_of
from smogcast.core.quantities import Bools, Floats, Ints
from smogcast.quality.limits import Limits
from smogcast.quality.neighbours import Neighbours, network_mean, ranked

_BEFORE_HOURS = 3
# An instrument that says the same again is no witness: it may be stuck.
_SAME = 1
# How far a regional pollutant can lie above the second highest neighbour, and below the second lowest.
_ABOVE, _BELOW = 100, 70
_FROM_NETWORK = 60
_LEAST_JUMP = 12


@dataclass(frozen=True)
class Extremes:
    """The readings that nothing confirmed at their own hour."""

    rows: Ints
    stations: Ints
    confirmed_later: Bools


def unwitnessed(grid: Floats, sister: Floats | None, first: Hour, limits: Limits, neighbours: Neighbours) -> Extremes:
    """`grid` and `sister` are (hour, station) from hour `first`, without the faulty instruments."""
    rows, stations = np.divmod(np.flatnonzero(grid >= limits.extreme), grid.shape[1])

    def confirms(witness: Floats) -> Bools:
        return np.asarray(grid[rows, stations] <= limits.ratio * witness + limits.step)

    def own(shift: int) -> Floats:
        """The instrument's reading so many hours later, if it is another one."""
        at = (rows + shift).clip(0, len(grid) - 1)
        differs = (at == rows + shift) & (np.abs(grid[at, stations] - grid[rows, stations]) > _SAME)
        return np.where(differs, grid[at, stations], np.float32("nan"))

    before = own(-1)
    for back in range(2, _BEFORE_HOURS + 1):
        before = np.where(np.isnan(before), own(-back), before)
    doubted = ~confirms(before)
    rows, stations = rows[doubted], stations[doubted]
    # Analysers of one network are calibrated at the same hour, so ozone takes two neighbours where there are enough.
    around = neighbours.readings(grid, rows, stations)
    second = ranked(around, 0)
    by_others = confirms(np.where(limits.regional & ~np.isnan(second), second, around[:, 0]))
    if sister is not None:
        # Dust is mostly coarse, so the fine particles show it only as a jump.
        jump = sister[rows, stations] - sister[(rows - 1).clip(0), stations]
        by_others |= jump >= np.maximum(_LEAST_JUMP, limits.sister_share * grid[rows, stations])
        by_others |= confirms(sister[rows, stations])
        # Smoke is restless. A reading that stands still would otherwise get a new chance of a witness each hour.
        by_others &= ~((rows > 0) & (np.abs(grid[rows, stations] - grid[rows - 1, stations]) <= _SAME))
        by_others[~by_others] = [_is_new_year(first + row) for row in rows[~by_others].tolist()]
    rows, stations = rows[~by_others], stations[~by_others]
    return Extremes(rows, stations, confirms(own(1)))


def strays(grid: Floats, neighbours: Neighbours) -> tuple[Ints, Ints]:
    """The cells of a regional pollutant that lie so far from all around that no next hour can confirm them."""
    far = np.abs(grid - network_mean(grid)[:, None]) > _FROM_NETWORK
    rows, stations = np.divmod(np.flatnonzero(far), grid.shape[1])
    values, around = grid[rows, stations], neighbours.readings(grid, rows, stations)
    stray = (values > ranked(around, 0) + _ABOVE) | (values < ranked(around, 1) - _BELOW)
    return rows[stray], stations[stray]


def _is_new_year(hour: Hour) -> bool:
    """From 18:00 to 06:00, when smoke is expected."""
    moment = local_end_of(hour) + timedelta(hours=6)
    return (moment.month, moment.day) == (1, 1) and moment.hour <= 12
