"""The table of days: one row for each point, pollutant and local day. Columns may be added."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import cache

from smogcast.core.hours import Hour, iso
from smogcast.core.quantities import POLLUTANTS
from smogcast.forecast.days import DAILY_LIMITS, HOURLY_LIMITS
from smogcast.forecast.summary import Summary
from smogcast.forecast.summary_types import DayAir
from smogcast.forecast.table import spreadsheet_text

_FIGURE = ("p10", "p50", "p90", "limit", "probability")
_AIR = ("statistic", *_FIGURE, *(f"peak_{name}" for name in _FIGURE), "peak_at", "usual", "above_usual")
_WEATHER = ("temperature_max", "sun_mj_m2", "wind_m_s", "rain_mm")
DAY_COLUMNS = ("issued_at", "station", "pollutant", "date", *_AIR, "tier", "day_index", *_WEATHER, "name")
DAY_HEADER = ",".join(DAY_COLUMNS) + "\n"


def days_csv(summary: Summary) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(day_rows(summary, _one_line, iso))
    return DAY_HEADER + text.getvalue()


def day_rows(
    summary: Summary, text: Callable[[str], str], time: Callable[[Hour], object]
) -> Iterator[tuple[object, ...]]:
    """In the order of DAY_COLUMNS, with None for what is unknown. `text` formats names, and `time` peak_at."""
    issued, stamp = iso(summary.issued), cache(time)
    for point in summary.points.values():
        code, name = text(point.point.code), text(point.point.name)
        for pollutant in POLLUTANTS:
            for day in point.days if pollutant in point.tiers else ():
                air, weather = day.pollutants.get(pollutant), day.weather
                yield (
                    *(issued, code, pollutant, day.date),
                    *(_known(air, stamp(air.peak_hour)) if air else _unknown(pollutant)),
                    *(point.tiers[pollutant], day.index and day.index.step),
                    *(weather.temperature, weather.sun, weather.wind, weather.rain, name),
                )


def _one_line(text: str) -> str:
    return spreadsheet_text(" ".join(text.split()))


def _known(air: DayAir, peak_at: object) -> tuple[object, ...]:
    daily, peak = air.daily, air.peak
    return (
        *(daily.statistic, daily.p10, daily.p50, daily.p90, daily.limit, daily.probability),
        *(peak.p10, peak.p50, peak.p90, peak.limit, peak.probability, peak_at),
        *(air.usual, air.above_usual),
    )


def _unknown(pollutant: str) -> tuple[object, ...]:
    statistic, limit = DAILY_LIMITS[pollutant]
    stated = {"statistic": statistic, "limit": limit, "peak_limit": HOURLY_LIMITS.get(pollutant)}
    return tuple(map(stated.get, _AIR))
