"""CPU time of each everyday command, for the table of docs/performance.md.

python -m benchmarks.commands [--archive FOLDER]
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from tests.support.cycling import NOW, past_and_future
from tests.support.daemon_process import SMOGCAST, Running, serving_now, write_settings

STATIONS = 100


def row(title, seconds):
    print(f"| {title} | {seconds:.2f} |", flush=True)


def timed(folder, title, *arguments):
    variables = os.environ | {"HOME": str(folder), "SMOGCAST_CONFIG": str(folder / "smogcast.toml")}
    with tempfile.TemporaryFile("w+") as log:
        command = subprocess.Popen(
            [SMOGCAST, *map(str, arguments)], env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        _, command.returncode, usage = os.wait4(command.pid, 0)
        log.seek(0)
        assert command.returncode == 0, log.read()
    row(title, usage.ru_utime + usage.ru_stime)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", type=Path, default=Path("data"))
    archive = ("--archive", parser.parse_args().archive)
    print("| Command | CPU seconds |\n|---|--:|")
    history = past_and_future(stations=STATIONS)
    with tempfile.TemporaryDirectory() as name, serving_now(history, NOW) as stand_in:
        folder = Path(name)
        write_settings(folder, history.codes, stand_in.settings_toml())
        timed(folder, "`--help`", "--help")
        timed(folder, "`init`", "init", "--near", "Utrecht", "--config", folder / "new.toml")
        timed(folder, "`run --once`, with an empty store", "run", "--once")
        for command in ("run --once", "forecast", "forecast --json", "scorecard", "stations", "check", "models list"):
            timed(folder, f"`{command}`", *command.split())
        with Running(folder, "demo", "--listen", "127.0.0.1:0") as demo:
            seconds = demo.metrics()["process_cpu_seconds_total",]
            row("`demo`, until its page is filled", seconds)
        days = (*archive, "--from", "2023-09-06", "--to", "2023-09-09", "--stations", "NL10643,NL10636,NL10641")
        timed(folder, "`replay`, 96 hours at 3 stations", "replay", *days, "--state-dir", folder / "replay")
        timed(folder, "`backtest` of the same", "backtest", *days, "--out", folder / "backtest.csv")
        timed(folder, "The same with `--report`", "backtest", *days, "--report", folder / "backtest.html")


if __name__ == "__main__":
    main()
