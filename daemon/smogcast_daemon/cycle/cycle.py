"""The one cycle, for the live daemon, replays and the demo: a poll, and then the pass that `_issue` lists."""

import logging
from collections import Counter
from dataclasses import replace
from datetime import datetime

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import Hour, hour_of, iso
from smogcast.core.points import Station
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.feeds.live import LiveSource
from smogcast.feeds.source import Source
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import joined_past
from smogcast.forecast.summary import summarise
from smogcast.inputs.windows import HISTORY_HOURS
from smogcast.model.runner import was_fitted_on
from smogcast.quality.screen import screen
from smogcast.quality.screened import Screened
from smogcast.store import Mode, Store
from smogcast.support.errors import NoDataError
from smogcast_daemon.alerts.evaluation import Alerts
from smogcast_daemon.cycle.forecast_files import ForecastFiles
from smogcast_daemon.cycle.forecasting import AIR_FEED, forecast_network, known_codes, why_none
from smogcast_daemon.cycle.intake import Intake
from smogcast_daemon.cycle.last_cycle import LastCycle, load_last_cycle, save_last_cycle
from smogcast_daemon.cycle.peer_intake import record_peers
from smogcast_daemon.cycle.serving_model import ServingModel
from smogcast_daemon.cycle.snapshot import Snapshot
from smogcast_daemon.cycle.state_folder import tidy
from smogcast_daemon.cycle.steps import Steps
from smogcast_daemon.scorecard.keeper import Scorekeeper
from smogcast_daemon.settings.loading import Settings

# A backfill that is not yet done is worth a new forecast once it has added this share of values.
_MUCH = 0.1

log = logging.getLogger(__name__)


class Cycle:
    """Each step fails alone, and no method raises. Other threads may read `snapshot` at any time."""

    def __init__(self, settings: Settings, mode: Mode, store: Store, source: Source, now: datetime) -> None:
        self.settings, self.mode, self.store = settings, mode, store
        self.files = ForecastFiles(settings.state_dir, mode)
        self.intake = Intake(settings, store, source)
        self.models = ServingModel(settings)
        self.models.refresh()
        self.alerts = self._alerts_for(settings)
        self.scores = Scorekeeper(settings.scorecard, store)
        self._weather_forecast = WeatherForecast.none()
        self._values_used = self._values_gained = 0
        self._outcomes: Counter[str] = Counter()
        self._steps = Steps(store, settings.state_dir)
        self._lasting_problems: dict[str, str] = {}
        self.stopping = False
        before = store.run_state()
        last = load_last_cycle(self.files.last_cycle)
        self._kept_past = last.past if last else None  # for its estimates, which outlast a restart
        self.snapshot = Snapshot(
            mode,
            now,
            reason="The first forecast is being made.",
            reason_code="starting",
            alerts=self.alerts.standing([*settings.stations, *(place.code for place in settings.places)]),
            model=self.models.info,
            last_issued=before.last_issued,
            last_success=before.last_success,
        )

    def reconfigure(self, settings: Settings, source: Source) -> None:
        """Raises SmogcastError, changing nothing, if the settings cannot be used."""
        self.alerts, self.scores = self._alerts_for(settings), Scorekeeper(settings.scorecard, self.store)
        self.settings = self.intake.settings = settings
        self.intake.source, self.models.file = source, settings.model

    def run(self, now: datetime, *, summarise: bool = True) -> Snapshot:
        """A second run in one hour replaces that hour's forecast. `summarise` brings the scorecard up to date."""
        self._steps = Steps(self.store, self.settings.state_dir)
        self._weather_forecast = WeatherForecast.none()
        with self._steps("model"):
            self.models.refresh()
        with self._steps("poll"):
            self._weather_forecast = self.intake.poll(now)
        if self.stopping:  # half a poll must not replace this hour's forecast
            return self.snapshot
        self._issue(now, summarise)
        self._outcomes[self.snapshot.outcome] += 1
        self.snapshot = replace(self.snapshot, cycles=dict(self._outcomes))
        return self.snapshot

    def follow_up(self, now: datetime) -> bool:
        """What can wait until the forecast is out: peers, older hours, housekeeping. True if more is to come."""
        more = False
        if isinstance(source := self.intake.source, LiveSource):
            with self._steps("peers"):
                record_peers(now, self.settings, source, self.store, self.scores, self.snapshot)
        with self._steps("backfill"):
            gained, more = self.intake.backfill(now)
            self._values_gained += gained
        if self._values_gained > (_MUCH * self._values_used if more else 0) and not self.stopping:
            self._issue(self.snapshot.clock, with_scorecard=True)
        with self._steps("tidy"):
            live = self.mode == "live"
            tidy(self.settings.retention, self.store, self.files, self.scores, hour_of(now), back_up=live)
        self.snapshot = self._with_health(self.snapshot)
        return more

    def note_problem(self, name: str, problem: str) -> None:
        """Shows a problem from outside the cycle in the snapshots, until an empty one takes its place."""
        self._lasting_problems[name] = problem

    @property
    def failures(self) -> list[str]:
        """What went wrong in the steps. A station that does not exist is a problem, but no failure."""
        return [problem for step, problem in self._steps.problems.items() if step != "stations"]

    @property
    def wants_retry(self) -> bool:
        """Whether it is worth running again before the next hour."""
        air_failed = any(feed.name == AIR_FEED and not feed.ok for feed in self.snapshot.feeds)
        return air_failed or self.snapshot.outcome != "forecast" or bool(self.failures)

    def _alerts_for(self, settings: Settings) -> Alerts:
        return Alerts(settings.alerts, self.store, settings.alerts.link(*settings.host_and_port))

    def _issue(self, now: datetime, with_scorecard: bool) -> None:
        """The one pass. Each step adds to a draft of the next snapshot."""
        draft = replace(self.snapshot, clock=now)
        if screened := self._read_and_screen(hour_of(now)):
            history = screened.believed
            draft = self._choose_points(draft, screened)
            self._score(history)
            draft, plain = self._forecast_and_correct(draft, history)
            draft = self._summarise(draft, history)
            draft = self._publish(draft)
            draft = self._warn(draft, screened)
            self._record(draft, plain, history)
            draft = self._add_scorecard(draft) if with_scorecard else draft
        elif not draft.current_forecast():
            self._publish(replace(draft, forecast=None))
        self.snapshot = self._with_health(draft)

    def _read_and_screen(self, hour: Hour) -> Screened | None:
        with self._steps("history"):
            reported = self.store.history(hour - HISTORY_HOURS, hour, self.settings.stations)
            self._values_used, self._values_gained = int(np.count_nonzero(~np.isnan(reported.air))), 0
            return screen(reported)
        return None

    def _choose_points(self, draft: Snapshot, screened: Screened) -> Snapshot:
        network = screened.reported
        codes = known_codes(self.settings, network, self._steps)
        points = (*(network.stations[n] for n in network.positions(codes)), *self.settings.places)
        return replace(draft.with_readings(screened, codes), stations=points)

    def _score(self, history: History) -> None:
        with self._steps("score"):
            self.scores.score(history.last, history)

    def _forecast_and_correct(self, draft: Snapshot, history: History) -> tuple[Snapshot, Forecast | None]:
        """And the network's forecast before the correction."""
        step, own = self._steps, [point.code for point in draft.stations]
        served_by, network, reason = None, None, ""
        with step("forecast"):
            try:
                if own:
                    served_by, network = forecast_network(
                        self.models.model, history, self.settings.places, self._weather_forecast, step
                    )
            except NoDataError as error:
                reason = str(error)
        if plain := network:
            with step("recalibrate"):
                network = self.scores.corrected(plain)
        draft = replace(draft, network=network, served_by=served_by, weather_forecast=self._weather_forecast)
        if network and (forecast := network.select(own)).published.any():
            return replace(draft, forecast=forecast, reason="", reason_code=""), plain
        code, reason = why_none(reason, bool(own), step, self.intake.health)
        log.error("No forecast for %s. %s", iso(history.last), reason)
        return replace(draft, forecast=None, reason=reason, reason_code=code), plain

    def _summarise(self, draft: Snapshot, history: History) -> Snapshot:
        forecast, past, summary = draft.forecast, None, None
        with self._steps("summary"):
            estimate = forecast.estimate_now if forecast else None
            past = self._kept_past = joined_past(history, draft.stations, history.last, self._kept_past, estimate)
            summary = summarise(forecast, past, history, self._weather_forecast) if forecast else None
        return replace(draft, past=past, summary=summary)

    def _publish(self, draft: Snapshot) -> Snapshot:
        with self._steps("csv"):
            if not (forecast := draft.forecast):
                self.files.withdraw()
            else:
                self.files.write(forecast, draft.summary)
                if draft.past:
                    save_last_cycle(self.files.last_cycle, LastCycle(forecast, draft.past, self._weather_forecast))
                tiers = Counter(forecast.tier[forecast.published].tolist())
                log.info(
                    "Forecast for %s is in %s: %s; weather: %s.",
                    iso(forecast.issued),
                    self.files.latest,
                    ", ".join(f"{count} series of tier {tier}" for tier, count in tiers.most_common()),
                    forecast.weather,
                )
                return replace(draft, last_issued=forecast.issued, last_success=draft.clock)
        return draft

    def _warn(self, draft: Snapshot, screened: Screened) -> Snapshot:
        with self._steps("alerts"):
            past = draft.past or joined_past(screened.believed, draft.stations, screened.believed.last)
            return replace(
                draft, alerts=self.alerts.evaluate(draft.clock, screened, past, draft.forecast, draft.summary)
            )
        return draft

    def _record(self, draft: Snapshot, plain: Forecast | None, history: History) -> None:
        with self._steps("record"), self.store.transaction():
            if draft.network and plain:
                fitted = was_fitted_on(self.models.model, plain.issued + 1, plain.issued + plain.reach)
                own = [point.code for point in draft.stations if isinstance(point, Station)]
                # A place has nothing to be scored on, so with only places the scorecard is the network's.
                self.scores.record(draft.network, plain, history, own or history.codes, fitted)
            if draft.alerts and "alerts" not in self._steps.problems:
                self.scores.record_alerts(draft.alerts, history)
            self.store.update_run_state(
                reason=draft.reason,
                reached=history.last,
                last_issued=draft.last_issued,
                last_success=draft.last_success,
            )

    def _add_scorecard(self, draft: Snapshot) -> Snapshot:
        with self._steps("scorecard"):
            return replace(draft, scorecard=self.scores.summary(hour_of(draft.clock)))
        return draft

    def _with_health(self, draft: Snapshot) -> Snapshot:
        return replace(
            draft,
            feeds=self.intake.health.feeds,
            model=self.models.info,
            problems={name: text for name, text in (self._lasting_problems | self._steps.problems).items() if text},
            timings=dict(self._steps.timings),
        )
