"""One station or place as JSON."""

from dataclasses import asdict
from functools import cached_property
from itertools import groupby

import numpy as np

from smogcast.core.hours import DAY, Hour, iso, local_end_of
from smogcast.core.quantities import POLLUTANTS, Floats, missing
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.index import air_now
from smogcast.forecast.summary_types import Day, DayAir, IndexReading, PointSummary
from smogcast_daemon.cycle.snapshot import MEASURED_HOURS, Snapshot
from smogcast_daemon.web.alert_documents import AlertDocuments
from smogcast_daemon.web.index_documents import cleanest_document, reading_document, step_document
from smogcast_daemon.web.values import Json, rounded

_PERCENTILES = (10, 50, 90)


class PointDocuments:
    """The snapshot's points as seen in `hour`. `forecast` is the snapshot's, unless that has expired."""

    def __init__(self, snapshot: Snapshot, forecast: Forecast | None, hour: Hour, alerts: AlertDocuments) -> None:
        self._snapshot, self._forecast, self._hour, self._alerts = snapshot, forecast, hour, alerts
        self._as_issued = snapshot.summary if forecast else None
        self.summary = self._as_issued and self._as_issued.at(hour)
        self.positions = {point.code: n for n, point in enumerate(snapshot.stations)}

    def brief(self, code: str) -> Json:
        point, summary = self._snapshot.stations[self.positions[code]], self._summary(code)
        known = np.isfinite(self._measured(code))
        hours = np.flatnonzero(known.any(axis=-1))
        own_tiers = {name for name, tier in summary.tiers.items() if tier != "estimated" and point.kind != "place"}
        measures = [name for layer, name in enumerate(POLLUTANTS) if known[:, layer].any() or name in own_tiers]
        return asdict(point) | {
            "pollutants": measures,
            "last_measured_at": iso(self._past_hours[hours[-1]]) if len(hours) else None,
            "index": {
                "now": reading_document(summary.now, summary.air_now),
                "peak": reading_document(summary.peak, summary.tiers),
                "lacking": [name for name in POLLUTANTS if name not in measures],
            },
            "rank": self._ranks.get(code) if summary.peak else None,
            "alert": self._alerts.severity(code),
            "alert_state": self._alerts.state(code) if summary.peak and self._is_watching else "unknown",
        }

    def full(self, code: str) -> Json:
        brief, summary = self.brief(code), self._summary(code)
        first_day = self._as_issued.points[code].hourly[:DAY] if self._as_issued else ()
        brief["index"] |= {
            "hourly": [step_document(reading.step) | {"at": iso(reading.hour)} for reading in first_day],
            "days": _day_parts(first_day),
        }
        shown = {*brief["pollutants"], *summary.tiers, *summary.air_now}
        return brief | {
            "cleanest": cleanest_document(summary.cleanest),
            "alerts": self._alerts.at(code),
            "possible_alerts": self._alerts.possible_at(code),
            "probabilities": self._alerts.probabilities(code),
            "measured_at": [iso(hour) for hour in self._past_hours],
            "valid_at": [iso(reading.hour) for reading in first_day],
            "series": {name: self._series(code, name) for name in POLLUTANTS if name in shown},
            "hours": self._hours(summary),
            "days": [_day(day, summary) for day in summary.days],
            "sources": [{"code": s.station.code, "name": s.station.name, "km": s.km} for s in summary.sources],
        }

    @cached_property
    def _is_watching(self) -> bool:
        return self._snapshot.current_forecast() is not None and "alerts" not in self._snapshot.problems

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {code: rank for rank, code in enumerate(self.summary.worst_first if self.summary else (), 1)}

    def _summary(self, code: str) -> PointSummary:
        if self.summary:
            return self.summary.points[code]
        past, point = self._snapshot.past, self._snapshot.stations[self.positions[code]]
        if past is None:
            return PointSummary(point, {}, None, b"", None, None, (), {}, ())
        (air,), (now,) = air_now(past.select([code]), self._hour)
        return PointSummary(point, air, now, b"", None, None, (), {}, ())

    @cached_property
    def _past_hours(self) -> range:
        measured = self._snapshot.measured
        return range(measured.first, measured.last + 1) if measured else range(0)

    @cached_property
    def _instruments(self) -> dict[str, int]:
        return {code: n for n, code in enumerate(self._snapshot.measured.codes if self._snapshot.measured else ())}

    def _measured(self, code: str) -> Floats:
        """(hour, pollutant)"""
        if self._snapshot.measured and code in self._instruments:
            return self._snapshot.measured.air[:, self._instruments[code]]
        return missing(len(self._past_hours), len(POLLUTANTS))

    def _estimated(self, code: str) -> Floats:
        """(hour, pollutant), in the hours without a believed measurement."""
        if not (self._snapshot.past and self._past_hours):
            return missing(len(self._past_hours), len(POLLUTANTS))
        past = self._snapshot.past.select([code])
        return np.where(past.estimated, past.air, np.float32("nan"))[-MEASURED_HOURS:, 0]

    def _series(self, code: str, name: str) -> Json:
        layer, forecast = POLLUTANTS.index(name), self._forecast
        past = {
            "measured": rounded(self._measured(code)[:, layer]),
            "estimated": rounded(self._estimated(code)[:, layer]),
            "set_aside": [
                {"at": iso(reading.hour), "value": rounded(reading.value), "reason": reading.reason}
                for reading in self._snapshot.set_aside
                if (reading.station, reading.pollutant) == (code, name)
            ],
        }
        series = self.positions[code], layer
        if not (forecast and forecast.published[series]):
            empty: Json = {field: [] for field in ("mean", *(f"p{level}" for level in _PERCENTILES))}
            return {"tier": None, "input_age_hours": None} | past | empty
        return {
            "tier": str(forecast.tier[series]),
            "input_age_hours": int(forecast.input_age[series]),
            **past,
            "mean": rounded(forecast.mean[series][:DAY]),
            **{f"p{level}": rounded(forecast.quantile(level / 100)[series][:DAY]) for level in _PERCENTILES},
        }

    def _hours(self, summary: PointSummary) -> list[Json]:
        if not (forecast := self._forecast):
            return []
        n = self.positions[summary.point.code]
        values = {f"p{level}": rounded(forecast.quantile(level / 100)[n]) for level in _PERCENTILES}

        def air(name: str, hour: Hour) -> Json:
            return {field: cells[POLLUTANTS.index(name)][hour - forecast.issued - 1] for field, cells in values.items()}

        return [
            (reading_document(reading, summary.tiers) or {})
            | {"air": {name: air(name, reading.hour) for name in summary.tiers}}
            for reading in summary.hourly
        ]


def day_extent(day: Day) -> Json:
    return {"date": day.date.isoformat(), "from": iso(day.first - 1), "to": iso(day.last)}


def _day(day: Day, summary: PointSummary) -> Json:
    return day_extent(day) | {
        "partial": day.partial,
        "index": reading_document(day.index, summary.tiers),
        "cleanest": cleanest_document(day.cleanest),
        "air": {name: _day_air(air) for name, air in day.pollutants.items()},
        "weather": asdict(day.weather),
    }


def _day_air(air: DayAir) -> Json:
    return {
        "daily": asdict(air.daily),
        "peak": asdict(air.peak),
        "peak_at": iso(air.peak_hour),
        "usual": air.usual,
        "above_usual": air.above_usual,
        "estimated": air.estimated,
    }


def _day_parts(readings: tuple[IndexReading, ...]) -> list[Json]:
    """The highest step in what the readings cover of each local day, which may have 23 or 25 hours."""
    parts = []
    for date, group in groupby(readings, key=lambda reading: local_end_of(reading.hour - 1).date()):
        hours = list(group)
        start, end = hours[0].hour - 1, hours[-1].hour
        partial = bool(local_end_of(start).hour or local_end_of(end).hour)
        extent = {"date": date.isoformat(), "from": iso(start), "to": iso(end), "partial": partial}
        parts.append(extent | step_document(max(reading.step for reading in hours)))
    return parts
