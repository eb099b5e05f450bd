"""/metrics, built from the snapshot so that series vanish with their forecast. docs/monitoring.md lists them."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args

import numpy as np
from prometheus_client import ProcessCollector
from prometheus_client.core import Metric

from smogcast import __version__
from smogcast.core.history import History
from smogcast.core.hours import SECONDS_PER_HOUR, Hour, hour_of
from smogcast.feeds.source import ERROR_KINDS
from smogcast.forecast.forecast import Forecast
from smogcast_daemon.alerts import AlertStatus
from smogcast_daemon.alerts.delivery import DeliveryStats
from smogcast_daemon.cycle.snapshot import FeedHealth, ModelInfo, Outcome, Snapshot
from smogcast_daemon.scorecard import Scorecard
from smogcast_daemon.web.forecast_metrics import forecast_text, summary_text
from smogcast_daemon.web.metric_families import Rows, by_series, counter, gauge, rendered, rounded, single
from smogcast_daemon.web.shared_body import Packed, Part, packed

FOLLOW_UP_STEPS = ("peers", "backfill", "tidy")


class Metrics:
    """What changes only with a cycle is rendered once; the clock, delivery and the process at each scrape."""

    def __init__(
        self, get_snapshot: Callable[[], Snapshot], get_delivery: Callable[[], Mapping[str, DeliveryStats]] = dict
    ) -> None:
        self._get_snapshot, self._get_delivery = get_snapshot, get_delivery
        self._process = ProcessCollector(namespace="smogcast", registry=None)
        self._rendering = threading.Lock()
        self._forecast: Forecast | None = None
        self._forecast_text: list[Packed] = []
        self._snapshot: Snapshot | None = None
        self._snapshot_text = self._summary_text = Packed(b"")
        self._hour = 0

    def parts(self) -> list[Part]:
        """The text, in pieces of which all scrapes share the large ones."""
        return [*self.of_snapshot(), rendered([*_delivery(self._get_delivery()), *self._process.collect()])]

    def of_snapshot(self) -> list[Part]:
        with self._rendering:
            snapshot = self._get_snapshot()
            forecast, hour = snapshot.current_forecast(), hour_of(snapshot.now())
            if snapshot is not self._snapshot or forecast is not self._forecast:
                self._snapshot, self._snapshot_text = snapshot, Packed(rendered(_cycle_results(snapshot)))
            if forecast is not self._forecast or hour != self._hour:
                summary = snapshot.summary if forecast else None
                self._hour, self._summary_text = hour, Packed(summary_text(summary.at(hour)) if summary else b"")
            if forecast is not self._forecast:
                self._forecast, self._forecast_text = forecast, packed(forecast_text(forecast)) if forecast else []
            passing = [
                single("forecast_available", "1 while there is a current forecast.", forecast is not None),
                single("clock_timestamp_seconds", "The daemon's time; simulated in replays.", snapshot.now()),
            ]
            return [*self._forecast_text, self._summary_text, self._snapshot_text, rendered(passing)]


def _cycle_results(snapshot: Snapshot) -> Iterator[Metric]:
    yield gauge(
        "build_info", "The version, and live, replay or demo.", "version mode", [((__version__, snapshot.mode), 1)]
    )
    yield single(
        "forecast_issued_timestamp_seconds", "The hour of the last forecast, or 0.", _seconds(snapshot.last_issued) or 0
    )
    yield single(
        "last_success_timestamp_seconds", "When the last forecast was written, or 0.", snapshot.last_success or 0
    )
    yield gauge(
        "station_info",
        "The configured stations and places.",
        "station name kind latitude longitude",
        (((s.code, s.name, s.kind, str(s.latitude or ""), str(s.longitude or "")), 1) for s in snapshot.stations),
    )
    yield from _cycles(snapshot)
    yield from _feeds(snapshot.feeds)
    yield from _model(snapshot.model)
    if snapshot.measured:
        yield from _measurements(snapshot.measured)
        yield _set_aside(snapshot)
    if snapshot.alerts:
        yield from _alerts(snapshot.alerts, current=snapshot.current_forecast() is not None)
    if snapshot.scorecard:
        yield from _scores(snapshot.scorecard)


def _measurements(measured: History) -> Iterator[Metric]:
    newest, age = measured.newest(measured.last, len(measured.air))
    ended = np.where(np.isnan(newest), np.nan, (measured.last - age) * SECONDS_PER_HOUR)
    for name, meaning, values in (
        ("ugm3", "The newest measurement of the last two days, in µg/m³.", newest),
        ("timestamp_seconds", "The end of that measurement's hour.", ended),
    ):
        yield gauge(f"measurement_{name}", meaning, "station pollutant", by_series(measured.codes, values))


def _set_aside(snapshot: Snapshot) -> Metric:
    counts = Counter((found.station, found.pollutant, found.reason) for found in snapshot.set_aside)
    meaning = "How many readings of the last two days are not believed."
    return gauge("readings_set_aside", meaning, "station pollutant reason", counts.items())


def _cycles(snapshot: Snapshot) -> Iterator[Metric]:
    outcomes = [([outcome], snapshot.cycles.get(outcome, 0)) for outcome in get_args(Outcome)]
    yield counter("cycles", "Cycles since the start.", "outcome", outcomes)
    steps = dict(snapshot.timings)
    inference = steps.pop("inference", None)
    yield single("inference_duration_seconds", "How long the model took in the last cycle.", inference)
    yield single("cycle_timestamp_seconds", "When the last cycle began.", snapshot.clock)
    own_work = sum(seconds for step, seconds in steps.items() if step not in FOLLOW_UP_STEPS)
    yield single("cycle_duration_seconds", "How long the last cycle took, its poll included.", own_work)
    yield gauge("cycle_step_duration_seconds", "How long each step took.", "step", (([s], t) for s, t in steps.items()))
    failed = [([step], step in snapshot.problems) for step in sorted({*steps, *snapshot.problems})]
    yield gauge("cycle_step_failed", "1 if the step failed when it last ran.", "step", failed)


def _feeds(feeds: Sequence[FeedHealth]) -> Iterator[Metric]:
    def each(name: str, meaning: str, value: Callable[[FeedHealth], float | None]) -> Metric:
        return gauge(f"feed_{name}", meaning, "feed", (([feed.name], value(feed)) for feed in feeds))

    yield each("up", "1 if the feed's last poll went well.", lambda feed: feed.ok)
    yield each("poll_duration_seconds", "How long that poll took.", lambda feed: feed.seconds)
    yield each(
        "newest_data_timestamp_seconds",
        "The end of the newest hour that the feed has given, or 0.",
        lambda feed: _seconds(feed.newest_hour) or 0,
    )
    yield each(
        "last_success_timestamp_seconds",
        "When a poll last went well, or 0.",
        lambda feed: feed.last_success.timestamp() if feed.last_success else 0,
    )
    unused = (((feed.name, variable), 1) for feed in feeds for variable in feed.unused_weather)
    yield gauge(
        "weather_unused", "1 for a weather variable that is absent or far off, and left out.", "feed variable", unused
    )
    errors = (((feed.name, kind), feed.errors.get(kind, 0)) for feed in feeds for kind in ERROR_KINDS)
    yield counter("feed_errors", "Failed polls and backfills since the start.", "feed kind", errors)


def _model(model: ModelInfo) -> Iterator[Metric]:
    yield gauge("model_info", "The model that serves.", "model source", [((model.name, model.source), 1)])
    yield single("model_refused", "1 if the model that should serve cannot be used.", bool(model.problem))
    yield single(
        "model_trained_to_timestamp_seconds", "The last hour that it learned from.", _seconds(model.trained_to)
    )
    if verdict := model.verdict:
        yield single("retrain_verdict_timestamp_seconds", "When the retrain gate last decided.", verdict.decided_at)
        yield single("retrain_promoted", "1 if it promoted the challenger.", verdict.promoted)
        sides = {"champion": verdict.champion_scores, "challenger": verdict.challenger_scores}
        scores = (((measure, side), score) for side in sides for measure, score in sides[side].items())
        yield gauge("retrain_score", "The figures behind that verdict.", "measure model", scores)


def _scores(card: Scorecard) -> Iterator[Metric]:
    skills = {f"{days}d": period.skill() for days, period in card.periods.items()}
    for name, field, meaning in (
        ("rmse_ugm3", "rmse", "The root mean square error of issued forecasts over all leads, in µg/m³."),
        ("persistence_rmse_ugm3", "persistence_rmse", "The same for holding the newest measurement, in µg/m³."),
        ("bias_ugm3", "bias", "The mean of forecast minus measurement, in µg/m³."),
        ("coverage_ratio", "coverage", "The share of measurements from p10 to p90; it should be near 0.8."),
        ("pairs", "pairs", "How many pairs of forecast and measurement these scores rest on."),
    ):
        rows = [row for window in skills for row in by_series(card.codes, getattr(skills[window], field), window)]
        yield gauge(f"score_{name}", meaning, "station pollutant window", rows)


def _alerts(status: AlertStatus, current: bool) -> Iterator[Metric]:
    """An alert goes on firing without a current forecast: lost data resolve nothing."""
    forecast = np.isfinite(status.probability) & current

    def rows(values: np.ndarray, shown: np.ndarray) -> Rows:
        pairs = ((status.rules[rule], status.codes[station]) for rule, station in np.argwhere(shown))
        labels = ((code, rule.pollutant, rule.name, rule.severity) for rule, code in pairs)
        return zip(labels, rounded(values[shown], 3), strict=True)

    names = "station pollutant rule severity"
    yield gauge(
        "alert_probability",
        "The chance that the rule is met in the next 24 hours.",
        names,
        rows(status.probability, forecast),
    )
    yield gauge(
        "alert_firing",
        "1 from an episode's firing to its resolution.",
        names,
        rows(status.firing, forecast | status.firing),
    )
    firing = [
        ((one.station, rule.pollutant, rule.name, rule.severity), one) for one in status.active for rule in one.reached
    ]
    peaks = ((labels, round(one.prospect.peak, 1)) for labels, one in firing if one.prospect and current)
    yield gauge("alert_peak", "The expected peak of a firing rule, in µg/m³ or steps of the index.", names, peaks)
    measured = ((labels, round(one.measured.value, 1)) for labels, one in firing if one.measured)
    yield gauge("alert_measured", "The recent measurement that met a firing rule, in the same unit.", names, measured)
    yield single("alerts_stale", "1 while alerts cannot be trusted for lack of measurements.", status.stale)


def _delivery(receivers: Mapping[str, DeliveryStats]) -> Iterator[Metric]:
    for family, name, meaning in (
        (gauge, "pending", "Messages that wait in the outbox."),
        (counter, "sent", "Messages delivered."),
        (counter, "failures", "Attempts that failed."),
        (counter, "dropped", "Messages given up."),
    ):
        rows = [([receiver], getattr(stats, name)) for receiver, stats in receivers.items()]
        yield family(f"delivery_{name}", meaning, "receiver", rows)


def _seconds(hour: Hour | None) -> int | None:
    return None if hour is None else hour * SECONDS_PER_HOUR
