"""A forecast as people use it. It is worked out once a cycle, and every output only formats it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from smogcast.core.days import LocalDay, local_days
from smogcast.core.history import History
from smogcast.core.hours import DAY, Hour
from smogcast.core.quantities import POLLUTANTS, Bools
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.forecast import index
from smogcast.forecast.day_weather import day_weather
from smogcast.forecast.days import day_air
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import Past, distances_km, weights
from smogcast.forecast.summary_types import (
    ESTIMATED_TIERS,
    PACKED_READING,
    Day,
    DayWeather,
    PointSummary,
    Source,
    unpacked,
)

DAY_OFFSETS = range(3)  # today, tomorrow and the day after
_SOURCES_PER_POLLUTANT = 2


@dataclass(frozen=True)
class Summary:
    issued: Hour
    hour: Hour  # the newest hour that has ended; the rest are to come
    points: Mapping[str, PointSummary]  # by code, in the forecast's order
    past: Past

    @cached_property
    def worst_first(self) -> tuple[str, ...]:
        """Codes by the highest index of the next 24 hours. Those without one come last."""
        grades = {code: point.peak.grade if point.peak else 0 for code, point in self.points.items()}
        return tuple(sorted(grades, key=lambda code: -grades[code]))

    def at(self, hour: Hour) -> Self:
        """As seen at a later hour: without the hours and days that have passed, or readings that have grown old."""
        return self if hour <= self.hour else self._seen_at(hour)

    def select(self, codes: Sequence[str]) -> Self:
        return replace(self, points={code: self.points[code] for code in codes}, past=self.past.select(codes))

    def _seen_at(self, hour: Hour) -> Self:
        points = {}
        for (code, point), air, now in zip(self.points.items(), *index.air_now(self.past, hour), strict=True):
            packed = point.packed_hourly[(hour - self.hour) * PACKED_READING.itemsize :]
            hourly, days = unpacked(packed), []
            for offset, day in enumerate(day for day in point.days if day.last > hour):
                if hours := hourly[max(day.first - hour - 1, 0) : day.last - hour]:
                    days.append(replace(day, offset=offset, index=index.worst(hours), cleanest=index.cleanest(hours)))
            peak, cleanest = index.worst(hourly[:DAY]), index.cleanest(hourly[:DAY])
            points[code] = replace(
                point, air_now=air, now=now, packed_hourly=packed, peak=peak, cleanest=cleanest, days=tuple(days)
            )
        return replace(self, hour=hour, points=points)


def summarise(forecast: Forecast, past: Past, history: History, weather_forecast: WeatherForecast) -> Summary:
    """`past` has the forecast's points, and `history` is the screened network."""
    past = past.select([point.code for point in forecast.points])
    days, estimated = local_days(forecast.issued, DAY_OFFSETS), _estimated(forecast)
    facts = zip(
        _bare_points(forecast, days),
        day_air(forecast, past, history, days, estimated),
        day_weather(forecast.points, history, forecast.issued, weather_forecast, days),
        _sources(forecast, history, estimated),
        strict=True,
    )
    points = [
        replace(
            point,
            days=tuple(replace(day, pollutants=air[n], weather=weather[n]) for n, day in enumerate(point.days)),
            sources=sources,
        )
        for point, air, weather, sources in facts
    ]
    return _summary(forecast, points, past)


def summarise_index(forecast: Forecast, past: Past) -> Summary:
    """Only the index, for a map. It needs no paths, and leaves the sources and the days' air and weather empty."""
    points = _bare_points(forecast, local_days(forecast.issued, DAY_OFFSETS))
    return _summary(forecast, points, past.select([point.code for point in forecast.points]))


def _summary(forecast: Forecast, points: Sequence[PointSummary], past: Past) -> Summary:
    by_code = {point.point.code: point for point in points}
    return Summary(forecast.issued, forecast.issued, by_code, past)._seen_at(forecast.issued)


def _estimated(forecast: Forecast) -> Bools:
    return np.isin(forecast.tier, ESTIMATED_TIERS)


def _bare_points(forecast: Forecast, days: Sequence[LocalDay]) -> list[PointSummary]:
    """With the hourly index, from which `Summary._seen_at` picks what depends on the clock."""
    end = forecast.issued + forecast.reach
    bare = tuple(Day(day.date, 0, day.first, day.last, day.last > end, None, None, {}, DayWeather()) for day in days)
    tiers = [{name: tier for name, tier in zip(POLLUTANTS, row, strict=True) if tier} for row in forecast.tier.tolist()]
    facts = zip(forecast.points, index.hourly_index(forecast, _estimated(forecast)), tiers, strict=True)
    return [PointSummary(point, {}, None, hourly, None, None, bare, tier, ()) for point, hourly, tier in facts]


def _sources(forecast: Forecast, history: History, estimated: Bools) -> list[tuple[Source, ...]]:
    reporting = np.isfinite(history.between(forecast.issued - DAY + 1, forecast.issued).air).any(axis=0).T
    weight = weights(forecast.points, history.stations)[:, None] * reporting * estimated[..., None]
    counts = np.zeros(weight.shape, np.bool_)
    np.put_along_axis(counts, np.argsort(-weight)[..., :_SOURCES_PER_POLLUTANT], True, axis=-1)
    distance = distances_km(forecast.points, history.stations)
    return [
        tuple(Source(history.stations[n], round(float(km[n]), 1)) for n in sorted(used.nonzero()[0], key=km.item))
        for used, km in zip(np.asarray((counts & (weight > 0)).any(axis=1)), distance, strict=True)
    ]
