"""The screen's numbers, in µg/m³. They were chosen on the years 2016 to 2021; docs/screen.md has their scores."""

import math
from dataclasses import dataclass

# A verdict rests on this many earlier hours, so give the screen that many more than are wanted.
CONTEXT_HOURS = 72


@dataclass(frozen=True)
class Limits:
    possible: tuple[float, float]  # noise gives small negative values, and fireworks have given a PM10 of 1,894
    extreme: float  # a lower reading needs no witness
    ratio: float  # a witness that reads y confirms readings up to ratio * y + step
    step: float
    fall: float  # real air does not go from here to about zero in one hour
    around_zeroed: float  # nor is it about zero for an hour while the neighbours have this much
    around_dead: float  # or for six hours while they have this much
    regional: bool = False  # it has no local sources, so a reading cannot stray far from the neighbours
    sister: str | None = None  # a pollutant that the same smoke raises
    sister_share: float = math.inf  # a jump of the sister confirms a reading that it is at least this share of


LIMITS = {
    "NO2": Limits((-20, 1000), extreme=100, ratio=1.5, step=70, fall=45, around_zeroed=50, around_dead=15),
    "O3": Limits((-20, 600), extreme=100, ratio=1, step=40, fall=55, around_zeroed=70, around_dead=35, regional=True),
    "PM10": Limits(
        (-50, 2500),
        extreme=150,
        ratio=3,
        step=100,
        fall=50,
        around_zeroed=50,
        around_dead=12,
        sister="PM25",
        sister_share=0.04,
    ),
    "PM25": Limits((-50, 2500), extreme=80, ratio=3, step=50, fall=30, around_zeroed=30, around_dead=10, sister="PM10"),
}
