"""CPU time of each everyday command and Python call, for the tables of docs/performance.md.

python -m benchmarks.commands --archive data [--release CHECKOUT]

With a checkout of 0.1.0, it also times that release's backtest.
"""

import argparse
import os
import subprocess
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import smogcast
from benchmarks.cost import STATIONS, places_file
from benchmarks.publishing import publish, save, table
from tests.support.cycling import NOW, past_and_future
from tests.support.daemon_process import SMOGCAST, serving_now, write_settings

BACKTEST_DAYS = 10, 60


def timed(folder, *arguments, **variables):
    """Counts the command's worker processes too."""
    variables |= {"HOME": str(folder), "SMOGCAST_CONFIG": str(folder / "smogcast.toml")}
    before = os.times()
    done = subprocess.run(
        [SMOGCAST, *map(str, arguments)],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=folder,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def everyday(folder):
    history, places = past_and_future(stations=STATIONS), places_file(folder, 350)
    with serving_now(history, NOW) as stand_in:
        write_settings(folder, history.codes, stand_in.settings_toml(), f'places = [{{ file = "{places}" }}]')
        commands = ["--help", "init --near Utrecht --config new.toml", "run --once", "forecast", "forecast Urk"]
        commands += ["scorecard", "stations", "check", "backup backup.zip"]
        return {f"`{command}`": timed(folder, *command.split()) for command in commands}


def year_of_backtest(folder, archive, **variables):
    """By the clock, and from two lengths, which tells the time to load from the time for each day."""
    seconds = []
    for days in BACKTEST_DAYS:
        period, started = ("--from", "2023-07-01", "--to", date(2023, 6, 30) + timedelta(days)), time.perf_counter()
        timed(folder, "backtest", "--archive", archive, "--weather", "noisy", *period, **variables)
        seconds.append(time.perf_counter() - started)
    return float(np.polyval(np.polyfit(BACKTEST_DAYS, seconds, 1), 365))


def python_calls(archive):
    seconds = {}

    def timing(name, call, *arguments, **options):
        started = time.process_time()
        result = call(*arguments, **options)
        seconds[f"Python: {name}"] = time.process_time() - started
        return result

    loaded = timing("`load_archive`, a week", smogcast.load_archive, archive, "2023-09-04", "2023-09-10")
    model, at = timing("`load_model`", smogcast.load_model), "2023-09-08T06:00Z"
    timing("`forecast`, all stations, 72 hours", loaded.forecast, at, hours=72, model=model)
    timing("`days`, all stations", loaded.days, at, model=model)
    timing("`chances`, all stations", loaded.chances, at, model=model)
    timing("`paths`, one place", loaded.paths, at, places="Houten", model=model)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", type=Path, default=Path("data"))
    parser.add_argument("--release", type=Path)
    given = parser.parse_args()
    archive, year = (
        given.archive.absolute(),
        "`backtest` of the network, 24 leads, every hour of a year, by the clock",
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        days = ("--archive", archive, "--from", "2023-09-08", "--to", "2023-09-08", "--state-dir", "replay")
        seconds = everyday(folder)
        (folder / "smogcast.toml").write_text('places = ["Houten"]')
        seconds["`replay` of a day, for one place"] = timed(folder, "replay", *days)
        (folder / "smogcast.toml").write_text("")
        seconds[year] = year_of_backtest(folder, archive)
        if given.release:
            roots = (given.release.absolute() / root for root in ("", "cli", "daemon", "export", "trainer"))
            seconds["The same with 0.1.0"] = year_of_backtest(
                folder, archive, PYTHONPATH=os.pathsep.join(map(str, roots))
            )
    seconds |= python_calls(archive)
    save("commands", {name: round(value, 2) for name, value in seconds.items()})
    rows = [[name, f"{value:.0f}" if value >= 10 else f"{value:.2g}"] for name, value in seconds.items()]
    publish("performance.md", "commands", table(["Command", "CPU seconds"], rows))


if __name__ == "__main__":
    main()
