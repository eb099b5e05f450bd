"""One issued forecast: its values, its labels and its joint paths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from smogcast.core.hours import REACH_HOURS, Hour
from smogcast.core.points import Point
from smogcast.core.quantiles import NORMAL_SCORES, fine_within_coarse
from smogcast.core.quantities import MEDIAN, POLLUTANTS, QUANTILE_LEVELS, Bools, Floats, Ints
from smogcast.core.weather_forecast import WeatherKind


@dataclass(frozen=True)
class Forecast:
    """Leads 1 to `reach` from hour `issued`, in µg/m³. A series that cannot be forecast is NaN, with tier ''."""

    issued: Hour
    points: tuple[Point, ...]
    mean: Floats  # point, pollutant, lead
    quantiles: Floats  # point, pollutant, lead, QUANTILE_LEVELS; never negative, never crossing
    tier: NDArray[np.str_]  # point, pollutant
    input_age: Ints  # point, pollutant: hours since the series' newest usable measurement
    weather: WeatherKind
    model: str
    copula: Floats  # pollutant, path, lead: where each path lies among the quantiles, as a normal score
    weather_reach: int = REACH_HOURS  # the last lead that had `weather`

    @property
    def published(self) -> Bools:
        """Which (point, pollutant) series have a forecast."""
        return np.asarray(self.tier != "")

    @property
    def reach(self) -> int:
        """The last lead."""
        return int(self.mean.shape[-1])

    @property
    def valid_hours(self) -> Ints:
        return self.issued + np.arange(1, self.reach + 1)

    @property
    def weather_by_lead(self) -> list[WeatherKind]:
        return [self.weather if lead < self.weather_reach else "none" for lead in range(self.reach)]

    @property
    def estimate_now(self) -> Floats:
        """(point, pollutant) for the issue hour itself, where no instrument tells: the first two medians, run back."""
        median = self.quantiles[:, :, :2, MEDIAN]
        return fine_within_coarse(np.maximum(2 * median[..., 0] - median[..., 1], 0))

    def until(self, lead: int) -> Self:
        """Without the leads after this one. Its paths are the same as far as they go."""
        return replace(self, mean=self.mean[:, :, :lead], quantiles=self.quantiles[:, :, :lead])

    def select(self, codes: Sequence[str]) -> Self:
        """Only these of its points, in this order."""
        position = {point.code: n for n, point in enumerate(self.points)}
        rows = [position[code] for code in codes]
        # A run of points, such as all places, needs no copy.
        in_a_run = rows and rows == list(range(rows[0], rows[-1] + 1))
        taken = slice(rows[0], rows[-1] + 1) if in_a_run else rows
        arrays = {name: getattr(self, name)[taken] for name in ("mean", "quantiles", "tier", "input_age")}
        return replace(self, points=tuple(self.points[n] for n in rows), **arrays)

    def quantile(self, level: float) -> Floats:
        return self.quantiles[..., QUANTILE_LEVELS.index(level)]

    def paths(self, pollutant: str, points: Ints | slice = slice(None)) -> Floats:
        """Equally likely (point, path, lead) courses. Path n of one pollutant goes with path n of the others.

        The draws are fixed, so a probability changes only when the forecast does. Points share them: use
        the paths of one point at a time.
        """
        layer, fine = POLLUTANTS.index(pollutant), POLLUTANTS.index("PM25")
        paths = self._drawn(layer, self.quantiles[points, layer])
        if pollutant == "PM10":
            # Only PM10 gives way, as its lowest values are mostly its instruments' noise.
            np.maximum(paths, self._drawn(fine, np.fmax(self.quantiles[points, fine], 0)), out=paths)
        # With both bounds, `clip` is three times as fast as `maximum`.
        return paths.clip(0, np.inf, out=paths).transpose(1, 2, 0)

    def _drawn(self, pollutant: int, quantiles: Floats) -> Floats:
        """(lead, point, path): with the leads outermost, statistics over hours run along long rows."""
        weights = _path_weights(self.copula[pollutant].astype(np.float32).tobytes(), self.copula.shape[-1])
        return np.asarray(np.diff(quantiles.swapaxes(0, 1), prepend=np.float32(0)) @ weights[: self.reach])


@lru_cache(maxsize=len(POLLUTANTS))
def _path_weights(draws: bytes, reach: int) -> Floats:
    """(lead, the lowest quantile and then each gap, path): the share of it that lies below the path."""
    scores = np.frombuffer(draws, np.float32).reshape(-1, reach).T[:, None]
    # Linear in normal scores. The outer gaps carry the tails on past p1 and p99.
    shares = (scores - NORMAL_SCORES[:-1, None]) / np.diff(NORMAL_SCORES)[:, None]
    shares[:, 1:] = np.maximum(shares[:, 1:], 0)
    shares[:, :-1] = np.minimum(shares[:, :-1], 1)
    return np.ascontiguousarray(np.concatenate([np.ones_like(scores), shares], axis=1))
