"""The real cycle over past files, hour by hour, on a simulated clock."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from smogcast.archives.loading import load_archive
from smogcast.core.history import History
from smogcast.core.hours import DAY, REACH_HOURS, Hour, end_of, iso
from smogcast.core.weather_forecast import WeatherForecast, WeatherKind
from smogcast.forecast.sanity import check_sanity
from smogcast.inputs.windows import HISTORY_HOURS
from smogcast.model.runner import Model, was_fitted_on
from smogcast.support.errors import InputError, NoDataError, SmogcastError
from smogcast.support.files import replacing
from smogcast_daemon.alerts import message_log
from smogcast_daemon.cycle.cycle import Cycle
from smogcast_daemon.cycle.snapshot import Snapshot
from smogcast_daemon.cycle.state_folder import METRICS_NAME, claimed, start_afresh
from smogcast_daemon.modes.archive_source import ArchiveSource
from smogcast_daemon.runtime.signals import STOPS, caught_signals
from smogcast_daemon.settings.loading import LONGEST_RETENTION_DAYS, Settings
from smogcast_daemon.web.metrics import Metrics

_FITTED = (
    "The model %s was fitted on these hours (its data run to %s), so this replay flatters it. "
    "For a fair one, replay later hours or give an older model with --model."
)

log = logging.getLogger(__name__)


def load_for_replay(archives: Sequence[Path], first: Hour, last: Hour) -> History:
    return load_archive(archives, first - HISTORY_HOURS, last + REACH_HOURS)


def replay(
    settings: Settings,
    history: History,
    first: Hour,
    last: Hour,
    weather: WeatherKind = "noisy",
    error_size: float = 1.0,
    after_each: Callable[[Snapshot], None] = lambda _: None,
    weather_forecasts: Mapping[Hour, WeatherForecast] = {},
) -> Snapshot:
    """Returns the last snapshot. A replay that starts where the folder's last one ended carries on from it."""
    settings = _checked(settings, history).model_copy(update={"alerts": message_log.with_a_listener(settings.alerts)})
    source = ArchiveSource(history.between, weather, error_size, weather_forecasts)
    start_afresh(settings.state_dir, "replay", first)
    with claimed(settings.state_dir, "replay") as store:
        cycle = Cycle(settings, "replay", store, source, end_of(first))
        if was_fitted_on(cycle.models.model, first + 1, last + REACH_HOURS):
            log.warning(_FITTED, cycle.snapshot.model.name, iso(cycle.snapshot.model.trained_to or 0)[:10])
        for hour in range(first, last + 1):
            now = end_of(hour) + timedelta(minutes=settings.cycle_minute)
            cycle.run(now, summarise=hour == last)
            if hour % DAY == 0 or hour == last:
                cycle.follow_up(now)
            if cycle.failures:
                raise SmogcastError(f"The replay stopped at {iso(hour)}. {cycle.failures[0]}")
            message_log.take_messages(settings.alerts, store, now)
            after_each(cycle.snapshot)
        with replacing(settings.state_dir / METRICS_NAME) as draft:
            draft.write_bytes(b"".join(map(bytes, Metrics(lambda: cycle.snapshot).of_snapshot())))
    if not cycle.snapshot.cycles.get("forecast"):
        raise NoDataError(f"The replay gave no forecast. {cycle.snapshot.reason} Check --from, --to and --stations.")
    return cycle.snapshot


def summary(snapshot: Snapshot, settings: Settings) -> str:
    folder = settings.state_dir
    return (
        f"Replayed {sum(snapshot.cycles.values())} hours, of which {snapshot.cycles['forecast']} have a forecast by "
        f"{snapshot.model.name}.\nForecasts: {folder / 'forecasts'}\nAlerts: {folder / 'alerts.csv'}\n"
        f"Messages: {folder / message_log.FILE_NAME}\nMetrics of the last hour: {folder / METRICS_NAME}"
    )


def show(snapshot: Snapshot, settings: Settings) -> None:
    """Serves the page for a replay's last hour until Ctrl-C or SIGTERM."""
    from smogcast_daemon.web.server import create_app, listen_on, serving

    app = create_app(lambda: snapshot, Metrics(lambda: snapshot))
    with (
        caught_signals(*STOPS) as signals,
        serving(app, listen_on(*settings.host_and_port), lambda: settings) as address,
    ):
        log.warning("The page of the last hour is at %s. Stop with Ctrl-C.", address)
        signals.recv(1)


def _checked(settings: Settings, history: History) -> Settings:
    if settings.model:
        check_sanity(Model(settings.model))
    if settings.places or "stations" in settings.model_fields_set:
        history.positions(settings.stations)
    elif settings.stations and not set(settings.stations) & set(history.codes):
        raise InputError(
            f"The archive has none of the default stations. Choose with --stations, from {', '.join(history.codes[:8])}"
            + (" and others." if history.codes[8:] else ".")
        )
    if "forecast_days" in settings.retention.model_fields_set:
        return settings
    # The hourly files are what a replay is run for.
    keep_all = settings.retention.model_copy(update={"forecast_days": LONGEST_RETENTION_DAYS})
    return settings.model_copy(update={"retention": keep_all})
