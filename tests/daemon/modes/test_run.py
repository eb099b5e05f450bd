"""`smogcast run` as a real process, before the stand-in."""

import resource
import signal
import socket

import pandas as pd
import pytest

from smogcast.archives.loading import load_archive
from smogcast.core.hours import DAY
from smogcast.core.points import DEFAULT_STATIONS
from tests.support.archive_files import write_archive
from tests.support.cycling import CODES, NOW, latest, past_and_future
from tests.support.daemon_process import Running, closed_feeds, finished, serving_now, wait_for, write_settings
from tests.support.model_files import shipped_variant
from tests.support.needs import shared


@pytest.fixture
def stand_in():
    with serving_now(past_and_future(), NOW) as served:
        yield served


def real_smog():
    return load_archive([shared("data")], NOW - 28 * DAY, NOW + 3 * DAY), DEFAULT_STATIONS


@pytest.mark.parametrize("world", [lambda: (past_and_future(), CODES), real_smog], ids=["simulated", "real"])
def test_the_live_daemon_gives_the_forecast_of_the_replay(tmp_path, world):
    history, codes = world()
    with serving_now(history, NOW) as stand_in:
        config = write_settings(tmp_path, codes, stand_in.settings_toml())
        status, log = finished(tmp_path, "run", "--once", "--config", config)
    assert (status, stand_in.violations) == (0, []), log
    live = latest(tmp_path / "state")

    # The stand-in's weather forecast is exact, and is taken for a real one: that is `noisy` without errors.
    write_archive(stand_in.history, tmp_path / "archive")
    hour = live["issued_at"][0]
    flags = ["--archive", tmp_path / "archive", "--from", hour, "--to", hour, "--state-dir", tmp_path / "replay"]
    status, log = finished(tmp_path, "replay", *flags, "--config", config, "--weather=noisy", "--weather-error=0")
    assert status == 0, log
    replayed = latest(tmp_path / "replay")
    assert (set(live.pop("weather")), set(replayed.pop("weather"))) == ({"forecast"}, {"noisy"})
    assert set(live["tier"]) - {"estimated"} == {"model"}
    pd.testing.assert_frame_equal(live, replayed, atol=0.02, rtol=0)


def test_it_serves_reloads_refuses_a_twin_and_stops(tmp_path, stand_in):
    config = write_settings(tmp_path, CODES, stand_in.settings_toml())
    with Running(tmp_path, "run", "--config", config) as daemon:

        def reloaded():
            cycles = daemon.metrics()["cycles_total", "forecast"]
            daemon.process.send_signal(signal.SIGHUP)
            wait_for(lambda: daemon.metrics()["cycles_total", "forecast"] > cycles)
            return daemon.get("/healthz").json(), latest(tmp_path / "state")

        daemon.wait_for_forecast()
        assert daemon.get("/").ok
        assert daemon.get("/healthz").json()["status"] == "ok"

        status, log = finished(tmp_path, "run", "--config", config)
        assert (status, "already running" in log) == (1, True)

        model = shipped_variant(tmp_path / "own.onnx", architecture="own")
        write_settings(tmp_path, ["NL90003"], stand_in.settings_toml(), top='model = "own.onnx"')
        _, table = reloaded()
        assert set(table["station"]) == {"NL90003"}
        assert table["model"][0].startswith("own-")
        assert not [key for key in daemon.metrics() if CODES[0] in key]

        config.write_text("statoins = []")
        model.write_bytes(b"half a model")
        health, same = reloaded()
        assert (same["model"][0], set(same["station"])) == (table["model"][0], {"NL90003"})
        assert health["status"] == "degraded"
        assert all(cause in str(health["problems"]) for cause in ("statoins", "own.onnx"))

        assert daemon.stop() == 0
    assert "Traceback" not in daemon.log


def test_without_a_network_once_fails_in_plain_words(tmp_path):
    status, log = finished(tmp_path, "run", "--once", "--config", write_settings(tmp_path, CODES, closed_feeds()))
    assert status == 1
    assert "no network" in log.splitlines()[-1]
    assert "smogcast demo" in log.splitlines()[-1]
    assert "Traceback" not in log


def test_without_a_network_the_daemon_says_so_and_keeps_trying(tmp_path):
    with Running(tmp_path, "run", "--config", write_settings(tmp_path, CODES, closed_feeds())) as daemon:
        daemon.wait_for_log("Trying again")
        health = daemon.get("/healthz")
        assert (health.status_code, health.json()["status"]) == (503, "no_forecast")
        assert "smogcast demo" in health.json()["reason"]
        assert daemon.get("/").ok
        assert daemon.metrics()["feed_errors_total", "luchtmeetnet", "unreachable"] == 1
    assert not (tmp_path / "state" / "forecasts" / "latest.csv").exists()


def test_systemd_hears_ready_and_the_watchdog_while_every_feed_hangs(tmp_path, stand_in):
    stand_in.fail("all", "hang")
    config = write_settings(tmp_path, CODES, stand_in.settings_toml())
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        systemd.settimeout(60)
        address = "@" + systemd.getsockname()[1:].decode()
        with Running(tmp_path, "run", "--config", config, NOTIFY_SOCKET=address, WATCHDOG_USEC="200000") as daemon:
            assert [systemd.recv(999) for _ in range(6)] == [b"READY=1"] + [b"WATCHDOG=1"] * 5
            assert daemon.get("/healthz").json()["status"] == "starting"
            daemon.process.terminate()
            while systemd.recv(999) != b"STOPPING=1":
                pass
            assert daemon.wait() == 0


def test_a_disk_that_fills_gives_a_clear_error_and_the_daemon_goes_on(tmp_path, stand_in):
    """A limit on file size stands in for the full disk; benchmarks/hardships.py fills a real one."""
    with Running(tmp_path, "run", "--config", write_settings(tmp_path, CODES, stand_in.settings_toml())) as daemon:
        daemon.wait_for_forecast()
        before = latest(tmp_path / "state")
        for limit, status in (1000, "degraded"), (resource.RLIM_INFINITY, "ok"):
            resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            daemon.process.send_signal(signal.SIGHUP)
            wait_for(lambda wanted=status: daemon.get("/healthz").json()["status"] == wanted, status)
            assert len(latest(tmp_path / "state")) == len(before)
    assert "free space" in daemon.log
    assert "Traceback" not in daemon.log


def test_a_port_in_use_is_named(tmp_path):
    config = write_settings(tmp_path, CODES, closed_feeds())
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, log = finished(tmp_path, "run", "--config", config, "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert (status, "already in use" in log, "--listen" in log) == (2, True, True)
