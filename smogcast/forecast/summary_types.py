"""What the outputs show of one point. Concentrations are in µg/m³, as `rounding.hundredths` gives them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from smogcast.core.hours import Hour
from smogcast.core.points import Point, Station
from smogcast.core.quantities import POLLUTANTS

Statistic: TypeAlias = Literal["daily_mean", "max_8h_mean", "max_hour"]
ESTIMATED_TIERS = ("estimated", "neighbours")


@dataclass(frozen=True, slots=True)
class Reading:
    value: float
    hour: Hour
    estimated: bool


class IndexReading(NamedTuple):
    """A tuple, since a cycle makes tens of thousands."""

    step: int
    pollutant: str  # the one that sets it
    hour: Hour
    estimated: bool  # no instrument here measures that pollutant now
    grade: float  # the step plus how far it is towards the next


PACKED_READING = np.dtype(list(zip(IndexReading._fields, ("i1", "U4", "i4", "?", "f4"), strict=True)))


def unpacked(readings: bytes) -> tuple[IndexReading, ...]:
    return tuple(map(IndexReading._make, np.frombuffer(readings, PACKED_READING).tolist()))


@dataclass(frozen=True, slots=True)
class CleanestHours:
    """Two daytime hours, from `end_of(start)` to `end_of(end)`."""

    start: Hour
    end: Hour
    step: int


@dataclass(frozen=True, slots=True)
class Figure:
    """One statistic of a whole local day, over the forecast's paths."""

    statistic: Statistic
    p10: float
    p50: float
    p90: float
    limit: int | None
    probability: float | None  # of reaching the limit, in whole percents: 0.41


@dataclass(frozen=True, slots=True)
class DayAir:
    """One pollutant on one day. Today's figures join the hours that are past to those that are to come."""

    daily: Figure  # the statistic that the limit for 2030 uses
    peak: Figure  # the highest hour
    peak_hour: Hour
    usual: float | None  # the median of the `daily` statistic over the last four weeks
    estimated: bool

    @property
    def above_usual(self) -> float | None:
        """Negative on a day that is cleaner than usual."""
        return None if self.usual is None else round(self.daily.p50 - self.usual, 2)


@dataclass(frozen=True, slots=True)
class DayWeather:
    """At the nearest KNMI station. None is unknown."""

    temperature: float | None = None  # the highest, in °C
    sun: float | None = None  # radiation, in MJ/m²
    wind: float | None = None  # the mean, in m/s
    rain: float | None = None  # mm


@dataclass(frozen=True, slots=True)
class Day:
    date: date
    offset: int  # 0 is today
    first: Hour
    last: Hour
    partial: bool  # the forecast ends before the day does
    index: IndexReading | None  # the highest of the hours to come
    cleanest: CleanestHours | None  # of the hours to come
    pollutants: Mapping[str, DayAir]  # without those of which too many hours are unknown
    weather: DayWeather


@dataclass(frozen=True, slots=True)
class Source:
    station: Station
    km: float


@dataclass(frozen=True, slots=True)
class PointSummary:
    point: Point
    air_now: Mapping[str, Reading]  # by pollutant
    now: IndexReading | None
    packed_hourly: bytes  # as objects, those of 450 points would hold 5 MiB
    peak: IndexReading | None  # the highest of the next 24 hours
    cleanest: CleanestHours | None  # the lowest of them
    days: tuple[Day, ...]
    tiers: Mapping[str, str]  # by pollutant, for those with a forecast
    sources: tuple[Source, ...]  # the nearest stations that measure what is estimated, nearest first

    @property
    def hourly(self) -> tuple[IndexReading, ...]:
        """The hours to come, from the medians."""
        return unpacked(self.packed_hourly)

    @property
    def estimated(self) -> tuple[str, ...]:
        """The pollutants whose forecast rests on other stations."""
        return tuple(name for name, tier in self.tiers.items() if tier in ESTIMATED_TIERS)

    @property
    def lacking(self) -> tuple[str, ...]:
        """The pollutants without a forecast, so that the index may be too low."""
        return tuple(name for name in POLLUTANTS if name not in self.tiers)
