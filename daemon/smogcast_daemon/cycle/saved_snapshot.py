"""The last cycle's results, read back from a state folder, whether or not its daemon is running."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import DAY, end_of, hour_of, parse_hour
from smogcast.core.points import Point, Station
from smogcast.core.quantities import POLLUTANTS, missing
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.forecast.baseline import BASELINE_COPULA
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import joined_past
from smogcast.forecast.summary import summarise
from smogcast.forecast.table import COLUMNS, QUANTILE_COLUMNS
from smogcast.inputs.windows import HISTORY_HOURS
from smogcast.quality.screen import screen
from smogcast.store import Store
from smogcast.support.errors import InputError, NoDataError, StoreError
from smogcast_daemon.alerts.evaluation import Alerts, preview
from smogcast_daemon.cycle.forecast_files import ForecastFiles
from smogcast_daemon.cycle.last_cycle import LastCycle, load_last_cycle
from smogcast_daemon.cycle.snapshot import ModelInfo, Snapshot
from smogcast_daemon.scorecard.keeper import Scorekeeper
from smogcast_daemon.settings.loading import Settings


def saved_snapshot(settings: Settings) -> Snapshot:
    """Has the newest forecast, however old, unless it was withdrawn, and no feed health.

    Raises NoDataError if there has never been one.
    """
    with Store(settings.state_dir, read_only=True) as store, store.transaction():
        state = store.run_state()
        mode, known = state.mode or "live", {station.code: station for station in store.stations()}
        files = ForecastFiles(settings.state_dir, mode)
        if not files.latest.exists():
            cause = state.reason or "Start `smogcast run`: its first one takes about a minute."
            raise NoDataError(f"There is no forecast in {settings.state_dir} yet. {cause}")
        last = load_last_cycle(files.last_cycle)
        forecast = last.forecast if last else _read_forecast(files.latest, known)
        points = forecast.points if forecast else _configured(settings, known)
        codes = [point.code for point in points if isinstance(point, Station)]
        hour = forecast.issued if forecast else state.reached or 0
        screened = screen(store.history(hour - HISTORY_HOURS, hour, codes))
        alerts = Alerts(settings.alerts, store).standing([point.code for point in points])
        snapshot = Snapshot(mode, end_of(max(hour, state.reached or 0)), points, forecast, state.reason, alerts=alerts)
        scorecard = Scorekeeper(settings.scorecard, store).summary(hour_of(snapshot.now()))
    snapshot = replace(snapshot.with_readings(screened, codes), scorecard=scorecard)
    if forecast is None:
        return snapshot
    last = last or _rebuilt(forecast, screened.believed)
    summary = summarise(forecast, last.past, screened.believed, last.weather_forecast)
    # The store keeps episodes, but neither chances nor heads-ups.
    ahead = preview(alerts.rules, forecast, last.past)
    return replace(
        snapshot,
        past=last.past,
        summary=summary,
        weather_forecast=last.weather_forecast,
        alerts=replace(alerts, probability=ahead.probability, possible=ahead.possible),
        model=ModelInfo(forecast.model),
    )


def chosen_codes(snapshot: Snapshot, asked: Sequence[str] | None) -> list[str]:
    """Of the user's stations. Places have no scores."""
    own = [point.code for point in snapshot.stations if isinstance(point, Station)]
    for code in asked or ():
        if code not in own:
            listed = ", ".join(own[:8]) + (" and more" if own[8:] else "") or "the whole network"
            raise InputError(
                f"There is no scorecard for {code}, only for {listed}. Add it to `stations` in the settings."
            )
    return list(asked or own)


def _configured(settings: Settings, known: dict[str, Station]) -> tuple[Point, ...]:
    codes = known if settings.all_stations else settings.stations
    return (*(known[code] for code in codes if code in known), *settings.places)


def _rebuilt(forecast: Forecast, history: History) -> LastCycle:
    return LastCycle(forecast, joined_past(history, forecast.points, forecast.issued), WeatherForecast.none())


def _read_forecast(path: Path, known: dict[str, Station]) -> Forecast | None:
    """The table is all that 0.1.0 left of its last cycle. It has no copula, so these paths are not the daemon's."""
    import pandas as pd  # here, since it would add a quarter to the time of `smogcast forecast`

    try:
        rows = pd.read_csv(path, usecols=list(COLUMNS), dtype={"station": str}, keep_default_na=False)
        if rows.empty:
            return None
        station, codes = pd.factorize(rows["station"])
        series = station, rows["pollutant"].map(POLLUTANTS.index).to_numpy()
        values = missing(len(codes), len(POLLUTANTS), DAY, 1 + len(QUANTILE_COLUMNS))
        values[*series, rows["lead_hours"].to_numpy() - 1] = rows[["mean", *QUANTILE_COLUMNS]].to_numpy(np.float32)
        tier, age = np.full(values.shape[:2], "", "U16"), np.zeros(values.shape[:2], np.int64)
        tier[series], age[series] = rows["tier"], rows["input_age_hours"]
        if np.isnan(values[tier != ""]).any():
            raise ValueError("rows are missing")
        issued, weather, model = rows[["issued_at", "weather", "model"]].iloc[0]
        stations = tuple(known[code] for code in codes)
    except (ValueError, LookupError, TypeError) as error:
        raise StoreError(
            f"{path.parent} has been changed since Smogcast wrote it. The next cycle writes it anew."
        ) from error
    return Forecast(
        parse_hour(issued), stations, values[..., 0], values[..., 1:], tier, age, weather, model, BASELINE_COPULA
    )
