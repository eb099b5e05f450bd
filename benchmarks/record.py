"""Replays real days through the daemon, and checks `smogcast evaluate` against the forecast tables that went out.

    python -m benchmarks.record --days 30     # for the table in docs/evaluation.md

It also gives the record's size after two years and the time to evaluate one. For both, the replay's last four days are
repeated, with a simulated CAMS at every station.
"""

import io
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.correction import simulated_cams
from benchmarks.dutch_benchmark import STATIONS, data_parser
from benchmarks.publishing import publish, save, saved, table
from smogcast.core.history import History
from smogcast.core.hours import DAY, iso, parse_hour
from smogcast.core.tables import air_table_of
from smogcast.evaluation.report import report_html
from smogcast.forecast.table import forecast_csv
from smogcast.quality.screen import screen
from smogcast.store import Store
from smogcast_daemon.cycle.snapshot import Snapshot
from smogcast_daemon.modes.replay import load_for_replay, replay
from smogcast_daemon.scorecard.evaluation import evaluate
from smogcast_daemon.scorecard.forecast_record import day_of
from smogcast_daemon.scorecard.keeper import Scorekeeper
from smogcast_daemon.scorecard.record import Kind
from smogcast_daemon.settings.loading import Settings

YEAR, REPEATED = 365 * DAY, 4 * DAY
SCORES = ["pairs", "rmse", "bias", "crps", "coverage"]


def scores_of(tables: list[str], measured: History) -> pd.DataFrame:
    """With pandas alone, as an analyst would."""
    air = pd.DataFrame(air_table_of(measured.air, measured.codes, measured.first))
    rows = pd.concat(pd.read_csv(io.StringIO(text)) for text in tables).query("tier != 'estimated'")
    rows = rows.merge(air.assign(valid_at=air["hour"].map(iso)))
    misses = {n / 100: rows["value"] - rows[f"p{n}"] for n in range(10, 100, 10)}
    each = rows.assign(
        day=(rows["lead_hours"] - 1) // DAY + 1,
        rmse=(rows["mean"] - rows["value"]) ** 2,
        bias=rows["mean"] - rows["value"],
        crps=2 * sum(miss * (level - (miss < 0)) for level, miss in misses.items()) / 9,
        coverage=rows["value"].between(rows["p10"], rows["p90"]),
    ).groupby(["day", "pollutant"])
    means = each[SCORES[1:]].mean()
    return means.assign(rmse=np.sqrt(means["rmse"]), pairs=each.size())[SCORES]


def repeat(store: Store, last: int) -> None:
    """Copies the lasting rows of the last days back in time, over two years."""
    hourly = Kind.CAMS, Kind.ISSUE, Kind.SUMS, Kind.BELOW, Kind.DAY_FORECAST
    with store.transaction() as db:
        for back in range(REPEATED, 2 * YEAR, REPEATED):
            spans = [(kind, back, last - REPEATED, last) for kind in hourly]
            for kind, shift, after, end in [*spans, (Kind.ALERTS, back // DAY, day_of(last - REPEATED), day_of(last))]:
                db.execute(
                    "REPLACE INTO record SELECT kind, time - ?, part, label, names, packed FROM record "
                    "WHERE kind = ? AND time > ? AND time <= ?",
                    (shift, kind, after, end),
                )


def record_mib(store: Store) -> float:
    with store.transaction() as db:
        return round(db.execute("SELECT sum(pgsize) FROM dbstat WHERE name LIKE '%record%'").fetchone()[0] / 2**20)


def as_table(result: dict) -> str:
    gaps = result["largest_difference"]
    rows = [
        [
            f"`evaluate` against the CSVs of {result['days']} replayed days ({result['pairs']:,} values), at most",
            f"{max(gaps[name] for name in ('rmse', 'bias', 'crps')):.4f} µg/m³, {100 * gaps['coverage']:.2f} points of "
            f"In 80%, and {gaps['pairs']:.0f} values",
        ],
        [f"The record of {result['stations']} stations after two years", f"{result['two_years_mib']} MiB"],
        ["Evaluating a year of them, with the report", f"{result['year_with_report_cpu_seconds']:.0f} s of CPU"],
    ]
    return table(["`python -m benchmarks.record`, which repeats four days to fill the years", "Result"], rows)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--from", dest="start", default="2023-09-01")
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--state-dir", type=Path, help="keep the replay's folder")
    arguments = parser.parse_args()
    first = parse_hour(arguments.start)
    last = first + arguments.days * DAY
    history = load_for_replay([arguments.archive], last - YEAR, last + 4 * DAY)
    cams, tables = simulated_cams(history, np.random.default_rng(0)), []
    cams = np.where(np.isnan(cams), np.roll(np.nanmean(cams, axis=1, keepdims=True), 1, axis=0), cams)

    def keep(snapshot: Snapshot) -> None:
        tables.extend([forecast_csv(snapshot.forecast)] if snapshot.forecast else [])

    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(
            stations=(*STATIONS, "NL10444"), state_dir=arguments.state_dir or folder, model=arguments.model
        )
        with Store(settings.state_dir) as store:
            keeper, noise = Scorekeeper(settings.scorecard, store), np.random.default_rng(1)
            for hour in range(first, last, DAY):  # each day's run differs from the one before
                run = history.between(hour + 1, hour + 4 * DAY)
                said = cams[run.first - history.first :][: 4 * DAY] * noise.uniform(0.9, 1.1)
                keeper.record_peer("cams", hour, air_table_of(said, run.codes, run.first))
        replay(settings, history, first, last, "noisy", after_each=keep)
        with Store(settings.state_dir, durable=False) as store:
            ours = evaluate(store, first, last, None).findings.hourly.table("day")[SCORES]
            measured = screen(history.between(first - 63 * DAY, last)).believed.between(first, last)
            differences = (ours - scores_of(tables, measured)).abs().max()
            year = history.between(last - YEAR, first)
            store.add_air(air_table_of(year.air, year.codes, year.first), last)
            repeat(store, last)
            started = time.process_time()
            found = evaluate(store, last - YEAR, last, "all")
            report_html(found.findings, found.measured, found.days, found.first, found.last)
            result = {
                "days": arguments.days,
                "stations": len(found.measured.stations),
                "pairs": int(ours["pairs"].sum()),
                "largest_difference": differences.round(4).to_dict(),
                "two_years_mib": record_mib(store),
                "year_with_report_cpu_seconds": round(time.process_time() - started, 1),
            }
    save("record", result)
    publish("evaluation.md", "record", as_table(saved("record")))


if __name__ == "__main__":
    main()
