import gc
import re
import subprocess
import weakref
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from smogcast.model.registry import ModelRegistry, Verdict
from smogcast.quality.screened import SetAside
from smogcast_daemon.alerts.delivery import DeliveryStats
from smogcast_daemon.cycle.snapshot import STALE_AFTER_HOURS, Snapshot
from smogcast_daemon.web.metrics import Metrics
from smogcast_daemon.web.server import create_app, listen_on, serving
from smogcast_daemon.web.shared_body import packed
from tests.support.cycling import CODES, NOW, cycling, metrics_of, moment, past_and_future
from tests.support.daemon_process import resident_mib
from tests.support.needs import program
from tests.support.summaries import BETWEEN, NOON, forecast_of, summary_of

HOSTILE = '=cmd|"/c calc"!A1 \\ "} 1\nsmogcast_evil{a="<script>alert(1)</script>'


@pytest.fixture(scope="module")
def state_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture(scope="module")
def snapshot(state_dir):
    """One that has something for every metric."""
    history = past_and_future(episode_at=NOW + 2)
    history = replace(history, stations=(replace(history.stations[0], name=HOSTILE), *history.stations[1:]))
    sides = {"champion": "a", "challenger": "b", "champion_scores": {"crps": 4}, "challenger_scores": {"crps": 3}}
    ModelRegistry(state_dir).record(Verdict(decided_at=datetime.now(UTC), promoted=True, reason="Better.", **sides))
    with cycling(state_dir, history) as cycle:
        cycle.run(moment(NOW - 1))
        return cycle.run(moment(NOW))


@pytest.fixture(scope="module")
def text(snapshot):
    snapshot = replace(snapshot, set_aside=(SetAside("NL90001", "O3", NOW, 400, "lone"),))
    snapshot = replace(snapshot, feeds=tuple(replace(feed, unused_weather={"rain": "Off."}) for feed in snapshot.feeds))
    return b"".join(
        map(bytes, Metrics(lambda: snapshot, lambda: {"phone": DeliveryStats(1, 2, 3, 4)}).parts())
    ).decode()


def test_promtool_finds_no_fault(text):
    lint = subprocess.run([program("promtool"), "check", "metrics"], input=text, text=True, capture_output=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")


def test_the_manual_lists_exactly_these_metrics(text):
    manual = (Path(__file__).parents[3] / "docs" / "monitoring.md").read_text("utf-8")
    listed = {
        name
        for line in manual.splitlines()
        if line.startswith("| `")
        for name in re.findall(r"`(smogcast_\w+)`", line.split("|")[1])
    }
    assert listed == set(re.findall(r"^# TYPE (\w+)", text, re.M))


def test_the_values_are_the_forecasts(snapshot):
    metrics, forecast = metrics_of(snapshot), snapshot.forecast
    assert metrics["forecast_ugm3", "24", "O3", CODES[1]] == pytest.approx(forecast.mean[1, 1, 23], abs=0.006)
    high = metrics["forecast_percentile_ugm3", "3", "90", "PM10", CODES[0]]
    assert high == pytest.approx(forecast.quantile(0.9)[0, 2, 2], abs=0.006)
    assert metrics["measurement_ugm3", "NO2", CODES[1]] == pytest.approx(snapshot.measured.air[-1, 1, 0], abs=0.001)
    assert metrics["retrain_score", "crps", "challenger"] == 3


def test_today_follows_the_clock_and_a_places_name_stays_text():
    forecast = forecast_of((replace(BETWEEN, code=HOSTILE),), issued=NOON + 11, O3=[50] + [185] * 24 + [90] * 47)
    late = Snapshot("replay", moment(NOON + 11), forecast=forecast, summary=summary_of(forecast))
    before, after = metrics_of(late), metrics_of(replace(late, clock=moment(NOON + 12)))
    assert before["day_peak_ugm3", "tomorrow", "O3", HOSTILE] == after["day_peak_ugm3", "today", "O3", HOSTILE] == 185
    assert (before["day_index", "tomorrow", HOSTILE], before["index", HOSTILE]) == (9, 2)
    assert before["day_limit_probability", "tomorrow", "O3", HOSTILE, "max_hour"] == 1
    assert [key[1] for key in before if key[0] == "forecast_ugm3"][-1] == "24"
    assert before["forecast_peak_ugm3", "O3", HOSTILE] == 185


def test_an_expired_forecast_vanishes_while_its_times_and_firing_alerts_stay(snapshot):
    current = [snapshot]
    client = create_app(lambda: current[0], Metrics(lambda: current[0])).test_client()
    assert "smogcast_forecast_ugm3" in client.get("/metrics").text
    current[0] = replace(snapshot, clock=moment(NOW + STALE_AFTER_HOURS))
    assert "smogcast_forecast_ugm3" not in client.get("/metrics").text
    health, metrics = client.get("/healthz"), metrics_of(current[0])
    assert (health.status_code, health.json["status"]) == (503, "stale")
    assert not {key[0] for key in metrics} & {"forecast_peak_ugm3", "day_index", "alert_probability"}
    assert metrics["forecast_available",] == 0
    assert metrics["last_success_timestamp_seconds",] == moment(NOW).timestamp()
    assert {value for key, value in metrics.items() if key[0] == "alert_firing"} == {1}


def test_the_last_success_and_firing_alerts_are_there_before_a_restart_has_run_a_cycle(snapshot, state_dir):
    with cycling(state_dir, past_and_future()) as restarted:
        metrics = metrics_of(restarted.snapshot)
    assert metrics["forecast_issued_timestamp_seconds",] == NOW * 3600
    assert sum(value for key, value in metrics.items() if key[0] == "alert_firing") == snapshot.alerts.firing.sum() > 0


def test_counters_start_at_zero():
    assert metrics_of(Snapshot("live", moment(NOW)))["cycles_total", "failed"] == 0


def test_a_hostile_station_name_stays_text(snapshot, state_dir):
    metrics = metrics_of(snapshot)
    assert any(HOSTILE in key for key in metrics if key[0] == "station_info")
    assert not any(key[0] == "evil" for key in metrics)
    client = create_app(lambda: snapshot, Metrics(lambda: snapshot)).test_client()
    assert HOSTILE in [station["name"] for station in client.get("/api/v1/stations").json["stations"]]
    alerts = (state_dir / "alerts.csv").read_text()
    assert alerts.count("=cmd") == alerts.count("'=cmd") > 0


def test_the_server_only_reads(snapshot):
    client = create_app(lambda: snapshot, Metrics(lambda: snapshot)).test_client()
    assert {client.post(path).status_code for path in ("/", "/metrics", "/healthz")} == {405}


def test_stalled_scrapes_share_one_copy_and_each_still_gets_the_whole(snapshot):
    parts = [bytes([number]) * 2**22 for number in range(3)]
    held = [parts[0], *packed(bytes([1]) * 2**12 for _ in range(2**10)), parts[2]]
    app = create_app(lambda: snapshot, SimpleNamespace(parts=lambda: held))
    with serving(app, listen_on("127.0.0.1", 0)) as address:
        before = resident_mib()
        replies = [requests.get(f"{address}metrics", stream=True, timeout=60) for _ in range(20)]
        assert resident_mib() - before < 60  # copies would take 240
        assert all(reply.content == b"".join(parts) for reply in replies)


def test_the_api_keeps_no_snapshot_alive_after_the_next_has_come(snapshot):
    current = [replace(snapshot)]
    client = create_app(lambda: current[0], Metrics(lambda: current[0])).test_client()
    assert client.get("/api/v1/stations").status_code == 200
    old, current[0] = weakref.ref(current[0]), snapshot
    gc.collect()
    assert old() is None
