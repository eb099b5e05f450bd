"""A snapshot of the real cycle during simulated smog, and variations on it."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from smogcast.archives.simulation import simulated_stations
from smogcast.core.hours import hour_of
from smogcast.quality.screened import Screened
from smogcast_daemon.cycle.snapshot import Snapshot
from tests.support.cycling import NOW, cycling, moment, past_and_future
from tests.support.summaries import history_of, summary_of

HOSTILE_NAME = '<img src=x onerror="document.title=1"></script>[bold]\x1b[31m=1+1\n"'
# Low enough to be measured, so that no test depends on what the model expects.
RULE = {"name": "ozone", "pollutant": "O3", "level": 100, "stations": ["NL90001"]}


def smog_snapshot(state_dir, hour=NOW, mode="replay", hours=3):
    """NL90001 has an alert, NL90002 has a hostile name, and NL90003 measures no ozone."""
    stations = list(simulated_stations(3))
    stations[1] = replace(stations[1], name=HOSTILE_NAME)
    history = past_and_future(hour, stations, episode_at=hour + 2)
    history.air[:, 2, 1] = np.nan
    history.air[hour - history.first, 0, 1] = 190
    with cycling(state_dir, history, mode, stations=history.codes, alerts={"rules": [RULE]}) as cycle:
        for earlier in reversed(range(hours)):
            cycle.run(moment(hour - earlier))
    assert not cycle.snapshot.problems
    return cycle.snapshot


def made_up_snapshot(forecast, history=None, mode="replay"):
    """Round a forecast with known values, from `summaries.forecast_of`."""
    history = history or history_of(forecast.issued)
    summary = summary_of(forecast, history)
    stations = [point.code for point in forecast.points if point.kind != "place"]
    bare = Snapshot(mode, moment(forecast.issued), forecast.points, forecast, past=summary.past, summary=summary)
    return bare.with_readings(Screened(history, np.zeros(history.air.shape, np.uint8), np.zeros(0)), stations)


def this_hour():
    return hour_of(datetime.now(UTC))


def later(snapshot, hours):
    """A replay's snapshot whose clock has run on without a cycle."""
    return replace(snapshot, clock=moment(hour_of(snapshot.clock) + hours))
