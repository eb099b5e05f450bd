import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from smogcast.archives.loading import load_archive
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import parse_hour, parse_period
from tests.support.archive_files import write_archive
from tests.support.stand_in import StandIn
from tests.support.stand_in_files import knmi_files, rivm_files


def test_fetch_fails_with_a_cure_and_then_completes(tmp_path):
    first, last = parse_period("2023-05-01", "2023-05-02")
    history = simulated_history(first, last, 3)
    with StandIn(history) as stand_in:
        (tmp_path / "s.toml").write_text(f'state_dir = "state"\n{stand_in.settings_toml()}')
        stand_in.files = rivm_files(history, "Vastgesteld-jaar", "2023") | knmi_files(history)
        program = Path(sys.executable).with_name("smogcast")
        command = [program, "fetch", "--from", "2023-05-01", "--to", "2023-05-02", "--config", tmp_path / "s.toml"]
        stand_in.fail("rivm_files", 503)
        failed = subprocess.run(command, capture_output=True, text=True)
        stand_in.heal()
        completed = subprocess.run(command, capture_output=True, text=True)
    assert (failed.returncode, completed.returncode) == (1, 0)
    assert "RIVM's file server answered 503" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert "7 fetched, 12 there already" in completed.stdout
    np.testing.assert_array_equal(load_archive([tmp_path / "state" / "archive"], first, last).air, history.air)


def test_backtests_and_replays_use_the_fetched_forecasts_and_nothing_later(smogcast, tmp_path):
    first, last = parse_period("2024-08-01", "2024-08-09")
    history, archive = simulated_history(first, last, 3), tmp_path / "archive"
    period = ["--archive", archive, "--from", "2024-08-05T12:00", "--to", "2024-08-05T12:00"]

    def backtest(weather):
        done = smogcast("backtest", *period, "--weather", weather, "--out", tmp_path / "out.csv")
        return done, pd.read_csv(tmp_path / "out.csv")

    write_archive(history, archive)
    assert "`smogcast fetch` gets those" in smogcast("backtest", *period, "--weather", "forecast").err
    with StandIn(history) as stand_in:
        (tmp_path / "s.toml").write_text(f'state_dir = "state"\n{stand_in.settings_toml()}')
        stand_in.previous_run_drift = 4
        assert smogcast("fetch", *period, "--config", tmp_path / "s.toml").code == 0
    done, forecast = backtest("forecast")
    assert "real forecasts" in done.out
    assert set(forecast["weather"]) == {"forecast"}
    assert not forecast["p50"].equals(backtest("perfect")[1]["p50"])

    write_archive(history.between(first, parse_hour("2024-08-05T12:00")), archive)
    stations = ["--stations", ",".join(history.codes)]
    assert smogcast("replay", *period, *stations, "--weather", "forecast", "--state-dir", tmp_path / "replay").code == 0
    replayed = pd.read_csv(tmp_path / "replay" / "forecasts" / "latest.csv")
    np.testing.assert_allclose(replayed["p50"], forecast["p50"], atol=0.02)
