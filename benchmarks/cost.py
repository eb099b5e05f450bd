"""What the daemon costs with the whole network and 0, 35 and 350 places, for the table of docs/performance.md.

OPENBLAS_NUM_THREADS=1 python -m benchmarks.cost [--places 0 35 350]

100 simulated stations measure all four pollutants. A smog episode keeps alerts firing everywhere, and the places are
the largest towns. Times are CPU times, so that a busy machine changes them little.
"""

import argparse
import logging
import shutil
import signal
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.publishing import publish, save, saved, table
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, REACH_HOURS, hour_of
from smogcast.core.tables import air_table_of
from smogcast.core.towns import towns
from smogcast.inputs.windows import HISTORY_HOURS
from smogcast.store import STORE_NAME
from smogcast_daemon.cycle.state_folder import DEFAULT_FORECAST_BYTES
from smogcast_daemon.runtime.heap import collect_garbage, tune_memory
from smogcast_daemon.scorecard.record import Kind
from smogcast_daemon.settings.loading import Retention
from smogcast_daemon.web.metrics import Metrics
from smogcast_daemon.web.server import create_app
from tests.support.cycling import cycling, moment
from tests.support.daemon_process import Running, resident_mib, serving_now, write_settings
from tests.support.model_files import shipped_variant

STATIONS = 100
# Each is timed on its first request after a cycle, the slowest.
API = ("status", "stations", "stations/NL90001", "place?q=Urk", "search?q=den", "map", "alerts", "scorecard")
API += ("forecast.csv", "forecast-72h.csv", "days.csv")
PATHS = ("/metrics", "/", *(f"/api/v1/{name}" for name in API))
STEPS = ("poll", "history", "score", "forecast", "inference", "summary", "csv", "alerts", "record", "scorecard")
PASSING = (Kind.ISSUED, Kind.MEASURED, Kind.DAILY_SUMS, Kind.LESSON, Kind.MEMORY, Kind.CAMS_GAPS)
TIMED_CYCLES = 3
YEAR_HOURS = 365 * DAY


class Costs(defaultdict):
    def __init__(self):
        super().__init__(list)

    @contextmanager
    def timing(self, name):
        started = time.process_time()
        yield
        self[f"{name}, ms"].append(1000 * (time.process_time() - started))


def places_file(folder, count):
    path = folder / f"places-{count}.csv"
    rows = (f"Town {n},{town.latitude},{town.longitude}\n" for n, town in enumerate(towns()[:count]))
    path.write_text("name,latitude,longitude\n" + "".join(rows))
    return path


def warm_up(state, history, last):
    """Fills the record, so that each timed cycle scores every lead. Returns the store's bytes after a year."""
    with cycling(state, history, "live", stations=history.codes[:1]) as cycle:
        sizes, random = {}, np.random.default_rng(0)
        for hour in range(last - REACH_HOURS, last + 1):
            if (last - hour) % DAY == 1:  # CAMS's daily run, which differs from the one before
                said = history.between(hour + 1, hour + 4 * DAY).air * random.uniform(0.8, 1.2)
                cycle.scores.record_peer("cams", hour, air_table_of(said, history.codes, hour + 1))
            cycle.run(moment(hour), summarise=False)
            if hour in (last - DAY, last):
                sizes[hour] = stored_bytes(cycle.store)
    (before, _), (lasting, passing) = sizes.values()
    # Forecasts wait three days more for revisions, so there will be half as many again.
    return (lasting - before) / DAY * YEAR_HOURS + 1.5 * passing


def stored_bytes(store):
    """In the rows that last as long as the history, and in those that are dropped within weeks."""
    sizes = [0, 0]
    with store.transaction() as db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for row in db.execute(f"SELECT * FROM {name}"):
                sizes[name == "record" and row[0] in PASSING] += sum(len(cell) for cell in row if type(cell) is bytes)
    return sizes


def in_process(costs, state, history, now, places, store_bytes):
    with cycling(state, history, "live", stations="all", places=places) as cycle:
        cycle.run(moment(now - TIMED_CYCLES - 1))
        client = create_app(lambda: cycle.snapshot, Metrics(lambda: cycle.snapshot)).test_client()
        for hour in range(now - TIMED_CYCLES, now):
            collect_garbage()  # as the service does, so each cycle has to get its memory anew
            with costs.timing("A whole cycle"), patch("time.perf_counter", time.process_time):
                snapshot = cycle.run(moment(hour))
            assert (snapshot.model.source, snapshot.problems) == ("shipped", {})
            assert snapshot.alerts.active
            for step in STEPS:
                costs[f"- {step}, ms"].append(1000 * snapshot.timings[step])
        for path in PATHS:
            with costs.timing(f"`{path}`"):
                reply = client.get(path, buffered=True)
            assert reply.status_code == 200, path
            time.sleep(1)  # visitors get only a share of the time
        hourly_files = cycle.files.dated(now - 1).stat().st_size * Retention().forecast_days * DAY
        newest = (cycle.files.latest, cycle.files.latest_72h, cycle.files.days, cycle.files.last_cycle)
        files = min(hourly_files, DEFAULT_FORECAST_BYTES) + sum(file.stat().st_size for file in newest)
    # The store has a daily backup beside it.
    costs["State folder after a year, extrapolated, MiB"].append((2 * store_bytes + files) / 2**20)


def as_process(costs, folder, history, now, places):
    assert (folder / "state" / STORE_NAME).exists()
    model = shipped_variant(folder / "own.onnx")
    with serving_now(history, now) as stand_in:
        top = f'model = "{model}"\n' + (f'places = [{{ file = "{places[0]["file"]}" }}]' if places else "")
        config = write_settings(folder, history.codes, stand_in.settings_toml(), top)
        with Running(folder, "run", "--config", config) as daemon:

            def rest():
                """Waits until the daemon has nothing left to do."""
                before = None
                while before != (before := cpu_seconds()):
                    time.sleep(3)

            def cpu_seconds():
                threads = Path(f"/proc/{daemon.process.pid}/task").glob("*/schedstat")
                return round(sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9, 1)

            daemon.wait_for_log("Forecast for")
            costs["From the start to the first forecast, s"].append(cpu_seconds())
            daemon.wait_for_forecast()
            assert all(daemon.get(path).ok for path in ("/metrics", "/api/v1/stations", "/api/v1/map"))
            rest()
            model.touch()
            daemon.process.send_signal(signal.SIGHUP)
            daemon.wait_for_log(r"Reloaded(?s:.*?)Forecast for")
            rest()
            assert daemon.get("/metrics").ok
            costs["Memory between cycles, MiB"].append(resident_mib(daemon.process.pid))
            costs["Its peak, with a reload of the model, MiB"].append(resident_mib(daemon.process.pid, "VmHWM"))


def measure(counts):
    now, columns = hour_of(datetime.now(UTC)), {}
    history = simulated_history(now - HISTORY_HOURS - 5 * DAY, now + 5 * DAY, STATIONS, episode_at=now)
    with tempfile.TemporaryDirectory() as scratch:
        store_bytes = warm_up(Path(scratch, "warm"), history, now - TIMED_CYCLES - 2)
        for count in counts:
            costs, folder = Costs(), Path(scratch, str(count))
            shutil.copytree(Path(scratch, "warm"), folder / "state")
            places = [{"file": str(places_file(folder, count))}] if count else []
            in_process(costs, folder / "state", history, now, places, store_bytes)
            as_process(costs, folder, history, now, places)
            columns[count] = {name: round(statistics.median(values), 2) for name, values in costs.items()}
    return columns


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, nargs="*", default=[0, 35, 350], help="None: only make the table anew.")
    logging.disable(logging.WARNING)
    tune_memory()
    if counts := parser.parse_args().places:
        save("cost", measure(counts))
    columns = saved("cost")
    rows = [
        [
            name,
            *(f"{column[name]:,.0f}" if column[name] >= 10 else f"{column[name]:.1f}" for column in columns.values()),
        ]
        for name in next(iter(columns.values()))
    ]
    publish("performance.md", "cost", table(["Places, beside 100 stations", *columns], rows))


if __name__ == "__main__":
    main()
