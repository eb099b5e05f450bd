"""The recent hours at any point: believed measurements where there are some, and estimates for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import DAY, Hour
from smogcast.core.points import Place, Point
from smogcast.core.quantities import POLLUTANTS, Bools, Floats, missing

# As far as the rules look back.
JOINED_HOURS = 5 * DAY
# No estimate rests on a station that is further away.
REACH_KM = 100
# Keeps a station next door from silencing all the others.
_NEAR_KM = 5
# Stations by a road or a factory say little about other points, so they count only where no other is near.
_LOCAL_WEIGHT = 0.02
# A silent instrument's estimate keeps the ratio to its neighbours that it had in this many hours.
_RATIO_HOURS = 14 * DAY
_COARSE, _FINE = POLLUTANTS.index("PM10"), POLLUTANTS.index("PM25")


@dataclass(frozen=True)
class Past:
    points: tuple[Point, ...]
    first: Hour
    air: Floats  # hour, point, pollutant; NaN where no station within REACH_KM has measured that hour
    estimated: Bools  # like `air`
    modelled: Floats | None = None  # like `air`: what the model estimated at each hour, for the next cycle to keep

    @property
    def last(self) -> Hour:
        return self.first + len(self.air) - 1

    @property
    def codes(self) -> list[str]:
        return [point.code for point in self.points]

    def select(self, codes: Sequence[str]) -> Self:
        if list(codes) == self.codes:
            return self
        known = {code: position for position, code in enumerate(self.codes)}
        positions = [known[code] for code in codes]
        return replace(
            self,
            points=tuple(self.points[n] for n in positions),
            air=self.air[:, positions],
            estimated=self.estimated[:, positions],
            modelled=None if self.modelled is None else self.modelled[:, positions],
        )


def joined_past(
    history: History,
    points: Sequence[Point],
    hour: Hour,
    earlier: Past | None = None,
    estimate: Floats | None = None,
    hours: int = JOINED_HOURS,
) -> Past:
    """The `hours` up to `hour`, from a screened history of the network.

    An hour without a measurement takes the network's measurements, interpolated. Where the model has an estimate too,
    it takes the mean of both, which errs less than either on most counts. `estimate` (point, pollutant) is the
    model's for `hour` itself, and `earlier` has kept those before.
    """
    network = history.between(hour - max(hours, _RATIO_HOURS) + 1, hour)
    measured, interpolated = _measured(network, points), _interpolated(network, points)
    interpolated = interpolated[-hours:] * _ratio(measured, interpolated)
    measured, first = measured[-hours:], hour - hours + 1

    modelled = _kept(earlier, points, first, hour)
    if estimate is not None:
        modelled[-1] = estimate
    # While the whole region is silent, the model's estimate is only a guess, and the mean stays unknown.
    unmeasured = np.isnan(measured)
    air = np.where(unmeasured, np.where(np.isnan(modelled), interpolated, (modelled + interpolated) / 2), measured)
    coarse, fine = air[..., _COARSE], air[..., _FINE]
    np.copyto(fine, coarse, where=unmeasured[..., _FINE] & (fine > coarse) & (coarse >= 0))
    np.copyto(coarse, fine, where=unmeasured[..., _COARSE] & (fine > coarse))
    return Past(tuple(points), first, air, unmeasured & ~np.isnan(air), modelled)


def distances_km(points: Sequence[Point], others: Sequence[Point]) -> Floats:
    """(point, other); infinite from a station to itself, and where a position is unknown."""
    here, there = (np.array([p.position_km for p in side], np.float32).reshape(-1, 2) for side in (points, others))
    distance = np.nan_to_num(np.hypot(*(here.T[:, :, None] - there.T[:, None])), nan=np.inf)
    point, own = _own_stations(points, others)
    distance[point, own] = np.inf
    return np.asarray(distance, np.float32)


def weights(points: Sequence[Point], stations: Sequence[Point]) -> Floats:
    """(point, station): how much each station says about each point."""
    distance = distances_km(points, stations)
    kind = np.array([_LOCAL_WEIGHT if s.kind in ("traffic", "industrial") else 1 for s in stations], np.float32)
    return np.where(distance <= REACH_KM, kind / (distance**2 + _NEAR_KM**2), np.float32(0))


def _own_stations(points: Sequence[Point], stations: Sequence[Point]) -> tuple[list[int], list[int]]:
    """The positions of the points that are stations, in both lists."""
    known = {station.code: n for n, station in enumerate(stations)}
    found = [n for n, point in enumerate(points) if point.code in known and not isinstance(point, Place)]
    return found, [known[points[n].code] for n in found]


def _measured(network: History, points: Sequence[Point]) -> Floats:
    air = missing(len(network.air), len(points), len(POLLUTANTS))
    point, own = _own_stations(points, network.stations)
    air[:, point] = network.air[:, own]
    return air


def _interpolated(network: History, points: Sequence[Point]) -> Floats:
    weight, air = weights(points, network.stations).T, np.ascontiguousarray(np.moveaxis(network.air, -1, 0))
    with np.errstate(invalid="ignore"):
        mean = np.fmax(air, 0) @ weight / (np.isfinite(air).astype(np.float32) @ weight)
    return np.stack(list(mean), axis=-1)


def _ratio(measured: Floats, interpolated: Floats) -> Floats:
    """(point, pollutant): what a station measures over what its neighbours say; 1 until a day of both is known."""
    both = np.isfinite(measured + interpolated)
    own, others = measured.sum(axis=0, where=both), interpolated.sum(axis=0, where=both)
    ratio = np.divide(own, others, out=np.ones_like(own), where=(both.sum(axis=0) >= DAY) & (others > 0))
    return np.asarray(ratio.clip(1 / 3, 3), np.float32)


def _kept(earlier: Past | None, points: Sequence[Point], first: Hour, last: Hour) -> Floats:
    kept = missing(last - first + 1, len(points), len(POLLUTANTS))
    if earlier and earlier.modelled is not None:
        # By position too: a place that was moved in the settings is another place.
        known = {(p.code, p.latitude, p.longitude): n for n, p in enumerate(earlier.points)}
        before = np.array([known.get((p.code, p.latitude, p.longitude), -1) for p in points], np.int64)
        hours = np.arange(max(first, earlier.first), min(last, earlier.last) + 1)[:, None]
        same = np.flatnonzero(before >= 0)
        kept[hours - first, same] = earlier.modelled[hours - earlier.first, before[same]]
    return kept
