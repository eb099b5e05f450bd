"""Does retraining pay, does the gate refuse nonsense, and does a kill do harm?

python -m benchmarks.retraining replay --model OLD.onnx [--months 3 9] [--store-only]
python -m benchmarks.retraining shuffled --model OLD.onnx
python -m benchmarks.retraining kills

`replay` runs the daemon's cycle through 2023 twice: left alone, and with `smogcast retrain` beside it on the first
of some months. `kills` uses simulated data and a toy model, whose retraining takes seconds.
"""

import itertools
import logging
import random
import resource
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks.dutch_benchmark import STATIONS, benchmark_parser
from smogcast.core.hours import DAY, iso, parse_hour, parse_period
from smogcast.evaluation.hourly_scores import HourlyScores
from smogcast.model.registry import ModelRegistry
from smogcast.model.runner import Model
from smogcast_cli.views.models import show_verdict
from smogcast_daemon.modes.archive_source import ArchiveSource
from smogcast_daemon.modes.replay import load_for_replay
from smogcast_trainer.retraining.fine_tuning import Effort
from smogcast_trainer.retraining.job import retrain
from smogcast_trainer.training.architectures import ARCHITECTURES
from tests.support.archive_files import write_archive
from tests.support.cycling import NOW, cycling, moment
from tests.support.daemon_process import SMOGCAST
from tests.support.sabotage import killed, shuffled_targets
from tests.support.toy_model import toy_history, write_toy

FIRST, LAST = parse_period("2023-01-01", "2023-12-30")


def start_of(month):
    return parse_hour(f"2023-{month:02}-01")


def replay(given, folder):
    history = load_for_replay([given.archive], FIRST, LAST)
    dates = [start_of(month) for month in sorted(given.months)]
    arms = {"left alone": [], "retrained": dates}
    forecasts = {arm: list(cycles(given, history, folder / arm, due)) for arm, due in arms.items()}
    for since in dict.fromkeys([FIRST, dates[0], dates[-1]]):
        tables = {arm: scores(history, issued, since) for arm, issued in forecasts.items()}
        ratios = tables["retrained"] / tables["left alone"]
        print(f"\nFrom {iso(since)}:\n{pd.concat(tables, axis=1).round(3).to_string()}")
        print(f"Retrained / left alone: RMSE {ratios['rmse'].mean():.3f}, CRPS {ratios['crps'].mean():.3f}")


def cycles(given, history, state, due):
    ModelRegistry(state).promote(given.model)
    archive = [] if given.store_only else ["--archive", given.archive]
    with cycling(state, ArchiveSource(history.between, "noisy"), stations=STATIONS) as cycle:
        for hour in range(FIRST, LAST + 1, given.every):
            cycle.run(moment(hour))
            yield cycle.snapshot.forecast
            if any(0 <= hour - date < given.every for date in due):
                before = resource.getrusage(resource.RUSAGE_CHILDREN)
                subprocess.run([SMOGCAST, "retrain", "--state-dir", state, *archive], check=True)
                after = resource.getrusage(resource.RUSAGE_CHILDREN)
                seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
                print(f"{seconds:.0f} s of CPU time; {after.ru_maxrss >> 10} MiB at most so far\n", flush=True)


def scores(history, forecasts, since):
    measured = history.select([point.code for point in forecasts[0].points])
    hourly = HourlyScores.over(measured)
    for forecast in forecasts:
        if forecast.issued >= since:
            hourly.add(forecast, measured)
    return hourly.table()[["rmse", "crps", "bias", "coverage"]]


def shuffled(given, folder):
    ModelRegistry(folder).promote(given.model)
    with shuffled_targets():  # a short fit does less harm, which is harder for the gate to see
        verdict = retrain(folder, [given.archive], start_of(min(given.months)), Effort(steps=100))
    show_verdict(verdict)
    raise SystemExit(verdict.promoted)


def kills(given, folder):
    ARCHITECTURES["toy"] = "tests.support.toy_model:Toy"
    history = toy_history(NOW - 160 * DAY, NOW)
    seen, fresh = history.between(history.first, NOW - 100 * DAY), folder / "fresh"
    old = ModelRegistry(fresh).promote(write_toy(seen, folder / "old.onnx", slope=0.92)).name
    commands = {
        "promote": ["models", "promote", write_toy(seen, folder / "other.onnx", slope=1.0)],
        "retrain": ["retrain", "--archive", write_archive(history, folder / "archive")],
    }

    def outcome(command, **when):
        """Raises if the model that the kill left does not forecast, or the registry takes no further model."""
        shutil.rmtree(folder / "state", ignore_errors=True)
        state = shutil.copytree(fresh, folder / "state")
        was_killed = killed(command, state, **when)
        left = Model(ModelRegistry(state).serving_path()).name
        ModelRegistry(state).promote(folder / "old.onnx")
        return "finished" if not was_killed else "the old model serves" if left == old else "the new model serves"

    for name, command in commands.items():
        in_turn = (outcome(command, at_operation=number) for number in itertools.count(1))
        print(f"{name}, before each file operation:", Counter(itertools.takewhile("finished".__ne__, in_turn)))
        started = time.monotonic()
        outcome(command)
        seconds, moments = time.monotonic() - started, random.Random(0)
        at_random = (outcome(command, after_seconds=moments.uniform(0, seconds)) for _ in range(given.kills))
        print(f"{name}, at random moments:", Counter(at_random), flush=True)


def main():
    trials = {trial.__name__: trial for trial in (replay, shuffled, kills)}
    parser = benchmark_parser(__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--months", type=int, nargs="+", default=[3, 9])
    parser.add_argument("--store-only", action="store_true", help="retrain without the archive")
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--keep", type=Path, help="a new folder for the state; default: a temporary one")
    given = parser.parse_args()
    logging.disable(logging.WARNING)  # the alerts of a year
    with tempfile.TemporaryDirectory() as folder:
        trials[given.trial](given, given.keep or Path(folder))


if __name__ == "__main__":
    main()
