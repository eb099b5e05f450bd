"""What the screen leaves: the readings that are believed, and those that were set aside, with the reason."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from smogcast.core.history import History
from smogcast.core.hours import Hour
from smogcast.core.quantities import POLLUTANTS, Floats

Reason: TypeAlias = Literal["impossible", "stuck", "dead", "zeroed", "lone", "unconfirmed"]
REASONS: tuple[Reason, ...] = get_args(Reason)
MEANINGS: dict[Reason, str] = {
    "impossible": "no air can have this value",
    "stuck": "the instrument repeats one value",
    "dead": "the instrument reads about zero for hours, unlike its neighbours",
    "zeroed": "it fell to about zero at once, as in a calibration",
    "lone": "an extreme that neither the neighbours nor the next hour confirmed",
    "unconfirmed": "an extreme that waits for the next hour to confirm it",
}


@dataclass(frozen=True)
class SetAside:
    station: str
    pollutant: str
    hour: Hour
    value: float
    reason: Reason

    @property
    def meaning(self) -> str:
        return MEANINGS[self.reason]


@dataclass(frozen=True)
class Screened:
    believed: History  # for everything that forecasts, warns, scores or learns
    reasons: NDArray[np.uint8]  # like the air: 0, or 1 + the position in REASONS
    disbelieved: Floats  # what the provider said wherever there is a reason, in the order of the grid

    @property
    def reported(self) -> History:
        """What the provider said, on the same axes."""
        air = self.believed.air.copy()
        air[self.reasons > 0] = self.disbelieved
        return replace(self.believed, air=air, confirmed_later=None)

    def set_aside(self, since: Hour | None = None) -> list[SetAside]:
        """From hour `since` on, oldest first."""
        first, codes = self.believed.first, self.believed.codes
        start = 0 if since is None else max(since - first, 0)
        cells = np.argwhere(self.reasons[start:]) + np.array([start, 0, 0])
        values = self.disbelieved[len(self.disbelieved) - len(cells) :]
        return [
            SetAside(codes[n], POLLUTANTS[layer], first + row, value, REASONS[self.reasons[row, n, layer] - 1])
            for (row, n, layer), value in zip(cells.tolist(), values.tolist(), strict=True)
        ]
