"""The real daemon under crowds of clients, 100 reloads and a full disk.

python -m benchmarks.hardships [--stations 100] [--reloads 100] [--small-disk FOLDER]

FOLDER must be on a file system of its own, of about 64 MiB, which this fills: mount -t tmpfs -o size=64m tmpfs FOLDER
"""

import argparse
import json
import shutil
import signal
import socket
import statistics
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import requests

from tests.support.cycling import NOW, latest, past_and_future
from tests.support.daemon_process import Running, resident_mib, serving_now, wait_for, write_settings
from tests.support.model_files import shipped_variant

PATHS = ("/", "/metrics", "/api/v1/stations", "/api/v1/stations/NL90001", "/healthz")
LARGEST_SMALL_DISK = 2**30


@contextmanager
def daemon_on(folder, stations):
    history = past_and_future(stations=stations)
    shipped_variant(folder / "own.onnx")
    with serving_now(history, NOW) as stand_in:
        config = write_settings(folder, history.codes, stand_in.settings_toml(), top='model = "own.onnx"')
        with Running(folder, "run", "--config", config) as daemon:
            daemon.wait_for_forecast()
            yield daemon


def reload(daemon):
    """Returns when the cycle that follows has written its forecast, with the seconds that took."""
    started, done = time.monotonic(), daemon.log.count("Reloaded")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log(r"Reloaded(?s:.*?)Forecast for", done + 1)
    return time.monotonic() - started


@contextmanager
def slow_clients(daemon, count):
    """Half of them never finish their request, and half never read the answer."""
    address = urlsplit(daemon.url)
    with ExitStack() as stack:
        for number in range(count):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect((address.hostname, address.port))
            client.sendall(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n" + b"\r\n" * (number % 2))
        yield


@contextmanager
def busy_clients(daemon, count):
    """Each asks again as soon as it has an answer. Yields the list of statuses, which keeps growing."""
    url, statuses, enough = daemon.url, [], threading.Event()

    def ask(path):
        with requests.Session() as session:
            while not enough.is_set():
                statuses.append(session.get(url + path, timeout=120).status_code)

    threads = [threading.Thread(target=ask, args=(PATHS[n % len(PATHS)],)) for n in range(count)]
    for thread in threads:
        thread.start()
    try:
        wait_for(lambda: len(statuses) >= count)
        yield statuses
    finally:
        enough.set()
        for thread in threads:
            thread.join()


def crowds(daemon, cycles):
    def seconds():
        waits = []
        for _ in range(cycles):
            time.sleep(2 * (cycles > 1))  # the rest of the cycle before
            waits.append(reload(daemon))
        return round(statistics.median(waits), 2)

    figures = {"seconds to a forecast, alone": seconds()}
    with slow_clients(daemon, 200):
        figures["with 200 slow clients"] = seconds()
        figures["a quick client is served beside them"] = daemon.get("/healthz").ok
        figures["MiB resident beside them"] = round(resident_mib(daemon.process.pid))
    with busy_clients(daemon, 50) as statuses:
        figures["with 50 busy clients"] = seconds()
    return figures | {"their requests": len(statuses), "their statuses": sorted(set(statuses))}


def reloads(daemon, folder, count):
    """MiB resident after each tenth of the reloads, each of which loads the model anew."""
    resident = []
    for number in range(1, count + 1):
        (folder / "own.onnx").touch()
        reload(daemon)
        if number % max(count // 10, 1) == 0:
            resident.append(round(resident_mib(daemon.process.pid)))
    return {"models loaded": daemon.log.count("Serving the model"), "MiB resident": resident}


def full_disk(folder):
    if shutil.disk_usage(folder).total > LARGEST_SMALL_DISK:
        raise SystemExit(f"{folder} is not on a small disk of its own.")
    with daemon_on(folder, 4) as daemon:
        before, filler = len(latest(folder / "state")), folder / "filler"
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while file.write(bytes(4096)):
                pass
        daemon.process.send_signal(signal.SIGHUP)
        error = daemon.wait_for_log(r"ERROR (.*)")
        daemon.wait_for_log("Trying again")
        figures = {"error": error, "CSV whole": len(latest(folder / "state")) == before, "page": daemon.get("/").ok}
        filler.unlink()
        started = time.monotonic()
        wait_for(lambda: daemon.get("/healthz").json()["status"] == "ok", "the recovery")
        return figures | {"seconds to recover by itself": round(time.monotonic() - started)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, default=100)
    parser.add_argument("--reloads", type=int, default=100)
    parser.add_argument("--small-disk", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, daemon_on(Path(folder), given.stations) as daemon:
        print(json.dumps(reloads(daemon, Path(folder), given.reloads)), flush=True)
        print(json.dumps(crowds(daemon, 3)), flush=True)
    if given.small_disk:
        with tempfile.TemporaryDirectory(dir=given.small_disk) as folder:
            print(json.dumps(full_disk(Path(folder))))


if __name__ == "__main__":
    main()
