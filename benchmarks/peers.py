"""Reruns a peer on the first day of the Dutch benchmark, and writes its forecasts as CSV. Needs the `peers` extra.

    python -m benchmarks.peers lightgbm --weather perfect --out lightgbm.csv
    python -m benchmarks.peers chronos --weather none --out chronos.csv

Scores are printed beside those of --model on the same hours. `--every 470` makes a short trial of it.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.dutch_benchmark import FIRST, FITTED_FROM, FITTED_TO, LAST, STATIONS, benchmark_parser
from smogcast.archives.loading import load_archive
from smogcast.core.hours import DAY
from smogcast.evaluation.backtest import Backtest
from smogcast.evaluation.hourly_scores import HourlyScores
from smogcast.evaluation.summary import WEATHER_NOTES
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.table import forecast_csv
from smogcast.model.runner import Model
from smogcast.support.files import replacing
from smogcast.support.progress import progress


def main() -> None:
    parser = benchmark_parser(__doc__)
    parser.add_argument("peer", choices=["lightgbm", "chronos"])
    parser.add_argument("--weather", choices=["none", "perfect"], required=True)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--rows", type=int, default=500_000, help="LightGBM's training rows for each pollutant")
    args = parser.parse_args()

    history = load_archive([args.archive], FITTED_FROM, LAST + DAY)
    ours = Backtest(Model(args.model), history, FIRST, LAST, STATIONS, args.weather)
    if args.peer == "lightgbm":
        from benchmarks.peer_lightgbm import LightGbm

        peer = LightGbm(history, args.weather == "perfect", FITTED_TO, args.rows)
    else:
        from benchmarks.peer_chronos import Chronos

        peer = Chronos(history, args.weather == "perfect")

    scores, seconds = HourlyScores.over(ours.measured), []
    with replacing(args.out) as draft, draft.open("w") as table, progress(peer.name, LAST - FIRST) as done:

        def run_peer(own: Forecast) -> None:
            started = time.process_time()
            mean, quantiles = peer.predict(own.issued, history.positions(STATIONS))
            mean, quantiles = mean[:, :, :DAY], quantiles[:, :, :DAY]
            seconds.append(time.process_time() - started)
            tier = np.where(own.published, "model", "")
            forecast = replace(own, mean=mean, quantiles=quantiles, tier=tier, weather=args.weather, model=peer.name)
            table.write(forecast_csv(forecast, header=len(seconds) == 1))
            scores.add(forecast, ours.measured)
            done(own.issued - FIRST)

        own_scores = ours.score(args.every, on_forecast=run_peer).hourly.table()

    columns = ["rmse", "crps", "coverage"] if peer.gives_quantiles else ["rmse"]
    print(pd.concat({peer.name: scores.table()[columns], "Smogcast": own_scores[columns]}, axis=1).round(3))
    print(f"{len(seconds)} forecasts; {np.mean(seconds) / len(STATIONS):.3f} s of CPU a station for {peer.name}.")
    print(WEATHER_NOTES[args.weather])
    if ours.overlaps_training:
        print("The Smogcast model was fitted on this period, so its scores flatter it.")


if __name__ == "__main__":
    main()
