"""Smogcast's inference for a whole network against Chronos-2's, in one run on one core. Needs the `peers` extra.

    python -m benchmarks.inference

The stations are simulated: neither model's cost depends on the values.
"""

import argparse
import statistics
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.peer_chronos import Chronos
from benchmarks.publishing import publish, save, table
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import LOOKBACK_HOURS, REACH_HOURS, parse_hour
from smogcast.forecast.forecaster import Forecaster
from smogcast.inputs.weather_noise import forecast_from_measured
from smogcast.model.runner import SHIPPED_MODEL, Model
from smogcast_daemon.runtime.heap import tune_memory

ISSUED = parse_hour("2023-09-06T12:00Z")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--stations", type=int, default=100)
    parser.add_argument(
        "--sample", type=int, default=20, help="run Chronos-2 on this many of the stations, and scale its time up"
    )
    args = parser.parse_args()
    tune_memory()  # as the service does; it serves both models

    model, history = Model(args.model), simulated_history(ISSUED - LOOKBACK_HOURS, ISSUED + REACH_HOURS, args.stations)
    stations, result = np.arange(args.stations), {"stations": args.stations, "sample": args.sample, "seconds": {}}
    sample, forecaster = stations[: args.sample], Forecaster(model, history, ISSUED, ISSUED)
    for weather in ("none", "perfect"):
        times = []
        for _ in range(21):
            with patch("time.perf_counter", time.process_time):
                forecaster.issue(ISSUED, history.codes, forecast_from_measured(weather, history, ISSUED))
            times.append(forecaster.inference_seconds)
        chronos = Chronos(history, with_weather=weather == "perfect")
        chronos.predict(ISSUED, stations[:1])  # the first call pays for loading
        started = time.process_time()
        chronos.predict(ISSUED, sample)
        theirs = (time.process_time() - started) * len(stations) / len(sample)
        result["seconds"][weather] = {"Smogcast": statistics.median(times), "Chronos-2": theirs}
    save("inference", result)
    rows = [
        [weather, f"{1000 * ours:.1f} ms", f"{theirs:.0f} s", f"{round(theirs / ours, -2):,.0f}"]
        for weather, (ours, theirs) in zip(
            ("Without", "With"), map(dict.values, result["seconds"].values()), strict=True
        )
    ]
    publish("performance.md", "inference", table(["Weather", "Smogcast", "Chronos-2", "Ratio"], rows))


if __name__ == "__main__":
    main()
