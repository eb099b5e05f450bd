"""The index now and by the hour, and the worst and the cleanest of those hours."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

import numpy as np

from smogcast.core import lki
from smogcast.core.hours import Hour, local_end_of
from smogcast.core.quantities import POLLUTANTS, Bools, Floats, Ints
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import Past
from smogcast.forecast.rounding import hundredths
from smogcast.forecast.summary_types import PACKED_READING, CleanestHours, IndexReading, Reading, unpacked

# A measurement counts as "now" for this many hours.
CURRENT_HOURS = 3
DAYTIME = range(7, 21)  # the local hours at which a daytime hour starts


def air_now(past: Past, hour: Hour) -> tuple[list[dict[str, Reading]], list[IndexReading | None]]:
    """For each point, every pollutant's current reading and their index. A measurement goes before an estimate."""
    hours = np.arange(past.first, past.last + 1)[:, None, None]
    current = np.isfinite(past.air) & (hours >= hour - CURRENT_HOURS) & (hours <= hour)
    rank = np.where(current, hours - past.estimated * (CURRENT_HOURS + 1), -1)
    row = rank.argmax(axis=0)
    chosen = (row, *np.indices(row.shape))
    values = np.where(current[chosen], hundredths(past.air[chosen]), np.nan)
    when, estimated = past.first + row, past.estimated[chosen]
    readings = [
        {name: Reading(*cell) for name, *cell in zip(POLLUTANTS, *point, strict=True) if not np.isnan(cell[0])}
        for point in zip(values.tolist(), when.tolist(), estimated.tolist(), strict=True)
    ]
    indices = _index_readings(values.astype(np.float32)[:, None], when[:, None], estimated[:, None])
    return readings, [unpacked(found)[0] if found else None for found in indices]


def hourly_index(forecast: Forecast, estimated: Bools) -> list[bytes]:
    """For each point, the packed index of each lead's published medians. `estimated` is by point and pollutant."""
    medians = hundredths(forecast.quantile(0.5)).astype(np.float32).swapaxes(1, 2)
    return _index_readings(medians, forecast.valid_hours[None, :, None], estimated[:, None])


def worst(hours: Sequence[IndexReading]) -> IndexReading | None:
    return max(hours, key=attrgetter("grade"), default=None)


def cleanest(hours: Sequence[IndexReading]) -> CleanestHours | None:
    """The two daytime hours in a row with the lowest index. Concentrations decide only among equal steps."""
    pairs = [
        (max(one.step, two.step), one.step + two.step, one.grade + two.grade, two.hour)
        for one, two in pairwise([reading for reading in hours if _is_daytime(reading.hour)])
        if two.hour == one.hour + 1
    ]
    # The last two hours of a day are not the cleanest for being the only ones left.
    if len(pairs) < 2:
        return None
    step, _, _, end = min(pairs)
    return CleanestHours(end - 2, end, step)


@lru_cache(maxsize=256)
def _is_daytime(hour: Hour) -> bool:
    return local_end_of(hour - 1).hour in DAYTIME


def _index_readings(values: Floats, hours: Ints, estimated: Bools) -> list[bytes]:
    """From (point, hour, pollutant) values, to which the others broadcast. A point without values gets none."""
    graded = np.nan_to_num(lki.fractional_steps(values))
    leader = graded.argmax(axis=-1)

    def of_leader(facts: np.ndarray) -> np.ndarray:
        return np.take_along_axis(np.broadcast_to(facts, values.shape), leader[..., None], axis=-1)[..., 0]

    steps = np.nan_to_num(lki.index(values)).astype(np.int64)
    columns = steps, np.array(POLLUTANTS)[leader], of_leader(hours), of_leader(estimated), of_leader(graded)
    readings = np.asarray(np.rec.fromarrays(list(columns), dtype=PACKED_READING))
    complete = np.asarray(steps.all(axis=-1))
    return [point.tobytes() if whole else b"" for point, whole in zip(readings, complete, strict=True)]
