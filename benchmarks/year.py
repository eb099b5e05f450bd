"""A year of hourly cycles on real air, through the live feed clients, with seeded faults.

python -m benchmarks.year [--from 2023-01-01] [--hours 8760] [--bad-luck 1] [--seed 0]

Air always comes over HTTP. The weather feeds take most of the time, so outside outages only every twelfth hour asks
them, and the others get the weather straight from the archive.
"""

import argparse
import logging
import random
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.publishing import publish, save, table
from smogcast.archives.loading import load_archive
from smogcast.core.hours import DAY, hour_of, iso, parse_hour
from smogcast.core.points import DEFAULT_STATIONS
from smogcast.core.quantities import POLLUTANTS
from smogcast.feeds.live import LiveSource
from smogcast_daemon.alerts.delivery import Delivery
from smogcast_daemon.modes.archive_source import ArchiveSource
from smogcast_daemon.runtime.heap import collect_garbage, tune_memory
from smogcast_daemon.web.metrics import Metrics
from tests.support.alerting import Hook
from tests.support.cycling import cycling, moment
from tests.support.daemon_process import events_received, events_written, resident_mib
from tests.support.feeding import Clock
from tests.support.stand_in import StandIn

NEIGHBOURS = ("NL10644", "NL10738", "NL10418")
FEED_FAULTS = (429, 502, 503, "html", "empty", "garbage", "wrong_shape", "reset", "headers_only")
FEEDS = ("luchtmeetnet", "luchtmeetnet", "knmi", "open_meteo", "all")
# How often each begins, in times a month.
MISHAPS = {"outage": 10, "late": 5, "revised": 8, "receiver": 3, "restart": 4, "clock_ahead": 1, "clock_back": 1}
# What an instrument reads in each of its faults, given the hours that it lasts and some noise.
INSTRUMENT_FAULTS = {
    "lone extreme": lambda hours, noise: 450 + noise[:1],
    "stuck": lambda hours, noise: np.full(hours, 250),
    "zeroed": lambda hours, noise: noise[:3],
    "dead": lambda hours, noise: noise,
    "silent": lambda hours, noise: np.full(hours, np.nan),
}
MISHAPS |= dict.fromkeys(INSTRUMENT_FAULTS, 2)
PLACES = ["Houten", "Gouda"]
O3 = POLLUTANTS.index("O3")
RETENTION = {"history_days": 61, "forecast_days": 3}
OZONE_RULE = {"name": "ozone-100", "pollutant": "O3", "level": 100}


class SparingSource:
    """The live feeds, but with the weather from `truth` in the hours for which `asks_weather` is false."""

    def __init__(self, stand_in, folder, truth, asks_weather):
        off = {"enabled": False}
        self._all = LiveSource(stand_in.feed_settings(retries=1), folder)
        self._air = LiveSource(stand_in.feed_settings(retries=1, knmi=off, open_meteo=off), folder)
        self._archive, self._asks_weather = ArchiveSource(truth.between, "perfect"), asks_weather
        self.backfill = self._all.backfill

    def poll(self, now, held, deadline_seconds):
        if self._asks_weather(hour_of(now)):
            return self._all.poll(now, held, deadline_seconds)
        air, weather = (source.poll(now, held, deadline_seconds) for source in (self._air, self._archive))
        return replace(air, observed=weather.observed, modelled=weather.modelled, weather_kind="forecast")


class Year:
    """`run` returns figures, and `broken` then lists every promise that did not hold."""

    def __init__(self, truth, codes, folder, seed=0, bad_luck=1, weather_every=12):
        self.truth, self.codes, self.folder, self.weather_every = truth, codes, folder, weather_every
        self.random, self.bad_luck = random.Random(seed), bad_luck
        self.broken, self.counts, self.footprint = [], Counter(), {}
        self._until = Counter()  # the hour at which each mishap ends
        self._reported, self._served = truth.air.copy(), replace(truth, air=truth.air.copy())
        self._faulty = np.zeros(truth.air.shape, np.bool_)
        self._last_clean = self._newest_hour = 0
        self._receiver_down = []

    def run(self, first, hours):
        self._clock = Clock(first)
        with (
            StandIn(self._served, self._clock) as self._stand_in,
            Hook() as self._sink,
            ExitStack() as self._daemon,
        ):
            self._restart()
            hour, last = first, first + hours - 1
            while hour <= last:
                # The last day is calm, so that everything can settle.
                hour += self._mishaps(hour, calm=not first < hour < last - DAY)
                self._cycle(hour)
                if (hour - first) // (30 * DAY) not in self.footprint:
                    self.footprint[(hour - first) // (30 * DAY)] = self._footprint()
                    print(f"{self.counts['cycles']} cycles; broken so far: {self.broken}", file=sys.stderr)
                hour += 1
            self._check_alerts()
            self._check_store(first, last)
            self.footprint["end"] = self._footprint()
        return {"counts": self.counts, "MiB resident and on disk, by month": self.footprint, "broken": self.broken}

    @contextmanager
    def _started(self):
        receivers = {"hook": {"type": "webhook", "url": self._sink.url}}
        alerts = {"presets": ["dutch", "sensitive"], "rules": [OZONE_RULE], "receivers": receivers}
        source = SparingSource(self._stand_in, self.folder, self.truth, self._asks_weather)
        settings = {"stations": self.codes, "places": PLACES, "retention": RETENTION, "alerts": alerts}
        with cycling(self.folder, source, "live", **settings) as cycle:
            delivery = Delivery(cycle.settings.alerts, cycle.store, lambda: cycle.snapshot)
            delivery.start()
            yield cycle, delivery, Metrics(lambda: cycle.snapshot)
            delivery.stop()

    def _asks_weather(self, hour):
        return hour % self.weather_every == 0 or hour <= self._until["outage"]

    def _restart(self):
        self._daemon.close()
        self._running, self._delivery, self._metrics = self._daemon.enter_context(self._started())

    def _mishaps(self, hour, calm):
        """Returns how many hours the clock jumps."""
        begun = [name for name, rate in MISHAPS.items() if self.random.random() < rate * self.bad_luck / (30 * DAY)]
        begun = [] if calm else begun
        self.counts.update(begun)
        for name in begun:
            self._until[name] = hour + (2 if name == "revised" else self.random.choice([1, 1, 2, 3, 6, 12, 30]))
        if calm or hour >= self._until["outage"] or "outage" in begun:
            self._stand_in.heal()
        if "outage" in begun:
            self._stand_in.fail(self.random.choice(FEEDS), self.random.choice(FEED_FAULTS))
        self._stand_in.air_delay_minutes = 200 if hour < self._until["late"] and not calm else 20
        self._sink.status = 200 if calm or hour >= self._until["receiver"] else 503
        self._receiver_down.append((hour, self._sink.status != 200))
        for fault in [name for name in begun if name in INSTRUMENT_FAULTS]:
            self._break_instrument(fault, max(hour, self._newest_hour + 1))
        if "revised" in begun:
            self._served.air[hour - self.truth.first] *= 0.5
        elif calm or hour >= self._until["revised"]:
            rows = slice(max(hour - self.truth.first - DAY, 0), hour - self.truth.first + 1)
            self._served.air[rows] = self._reported[rows]
        if "restart" in begun:
            self._restart()
        return 5 if "clock_ahead" in begun else -2 if "clock_back" in begun else 0

    def _break_instrument(self, fault, first):
        """Ozone's, in two faults out of three, since the summer's alerts rest on it."""
        station = self.truth.codes.index(self.random.choice(self.codes))
        layer, hours = self.random.choice([O3, O3, POLLUTANTS.index("PM10")]), self.random.choice([6, 12, 30, 2 * DAY])
        values = INSTRUMENT_FAULTS[fault](hours, np.array([round(self.random.gauss(0, 0.3), 2) for _ in range(hours)]))
        cells = first - self.truth.first + np.arange(len(values)), station, layer
        if not self._faulty[cells[0][0] - 3 : cells[0][-1] + 3, station, layer].any():
            self._reported[cells] = self._served.air[cells] = np.where(np.isnan(self.truth.air[cells]), np.nan, values)
            self._faulty[cells] = True

    def _cycle(self, hour):
        self._newest_hour = max(hour, self._newest_hour)
        self._clock.now, cycle = moment(hour), self._running
        snapshot = cycle.run(self._clock.now)
        cycle.follow_up(self._clock.now)
        self._delivery.flush(10)
        if self._asks_weather(hour):
            self._metrics.of_snapshot()
        self._stand_in.requests.clear()
        self._sink.attempts.clear()
        self.counts["cycles"] += 1
        self.counts["cycles with a failing feed"] += not all(feed.ok for feed in snapshot.feeds)
        self.counts["cycles without a forecast"] += snapshot.forecast is None
        self.broken += [f"{moment(hour)}: {failure}" for failure in cycle.failures]

        measured = self._served.between(hour, hour).select(self.codes).air[0]
        clean = hour >= max(self._until["outage"], self._until["late"]) and np.isfinite(measured).any()
        self._last_clean = hour if clean else self._last_clean
        if 0 <= hour - self._last_clean < DAY and not (snapshot.forecast and cycle.files.dated(hour).exists()):
            self.broken.append(f"{moment(hour)}: there are data, but no forecast. {snapshot.reason}")
        self._check_faulty_instruments(hour, snapshot)
        waiting = {found.station for found in snapshot.set_aside if (found.hour, found.reason) == (hour, "unconfirmed")}
        sound = ~self._faulty[hour - self.truth.first, self.truth.positions(self.codes), O3]
        high = sound & (measured[:, O3] >= OZONE_RULE["level"])
        exceeded = set(np.array(self.codes)[high].tolist()) - waiting if clean else set()
        alerted = {alert.station for alert in snapshot.alerts.active if alert.pollutant == "O3"}
        self.counts["measured exceedances"] += len(exceeded)
        self.broken += [f"{moment(hour)}: no alert for the ozone at {code}" for code in exceeded if code not in alerted]

    def _check_faulty_instruments(self, hour, snapshot):
        """No false extreme is believed, and no ozone alert ends at a faulty instrument in the smog."""
        cells = hour - self.truth.first, self.truth.positions(self.codes)
        faulty, true = self._faulty[cells], self.truth.air[cells]
        self.counts["false readings"] += int((faulty & ~np.isnan(self._reported[cells])).sum())
        believed = snapshot.measured.select(self.codes).air[-1]
        if (believed[faulty] > 200).any():
            self.broken.append(f"{moment(hour)}: a false extreme was believed")
        smoggy = np.array(self.codes)[faulty[:, O3] & (true[:, O3] > 1.2 * OZONE_RULE["level"])]
        self.counts["hours of smog at a faulty instrument"] += len(smoggy)
        for event in snapshot.alerts.events:
            if (event.kind, event.alert.rule.name) == (
                "resolved",
                OZONE_RULE["name"],
            ) and event.alert.station in smoggy:
                self.broken.append(f"{moment(hour)}: an all-clear in the smog at {event.alert.station}")

    def _check_alerts(self):
        rows = pd.read_csv(self.folder / "alerts.csv")
        self.counts["alert events"] = len(rows)
        self._check_receiver()
        if len({message["id"] for message in self._sink.received}) != len(self._sink.received):
            self.broken.append("the receiver got a message twice")
        standing = {alert.episode for alert in self._running.snapshot.alerts.active}
        for episode, events in rows.groupby("episode")["event"]:
            course = [event for event in events if event != "withdrawn"] + ["resolved"] * ("withdrawn" in set(events))
            opening = course if episode in standing else course[:-1] if course[-1] == "resolved" else None
            if not opening or opening != ["firing"] + ["escalated"] * (len(opening) - 1):
                self.broken.append(f"the episode {episode} went {course}")

    def _check_receiver(self):
        """It gets each event. After more than a day away it gets the present state, which must then be right."""
        away = [[hour for hour, _ in run] for down, run in groupby(self._receiver_down, itemgetter(1)) if down]
        replaced = {iso(hour) for run in away if max(run) - min(run) >= DAY for hour in range(min(run), max(run) + 7)}
        written, received = events_written(self.folder), events_received(self._sink)
        differences = [event for event in (written - received) + (received - written) if event[0] not in replaced]
        self.counts["events replaced by the present state"] = (written - received).total()
        self.broken += [f"the receiver and alerts.csv differ on {event}" for event in differences]
        told = {alert["episode"]: alert["event"] for message in self._sink.received for alert in message["alerts"]}
        standing = {episode for episode, event in told.items() if event not in ("resolved", "withdrawn")}
        if standing != {alert.episode for alert in self._running.snapshot.alerts.active}:
            self.broken.append("the receiver is left with other alerts than those that stand")

    def _check_store(self, first, last):
        first = max(first, last - 60 * DAY)
        held = self._running.store.history(first, last, self.codes).select(self.codes).air
        true = replace(self.truth, air=self._reported).between(first, last).select(self.codes).air
        known = np.isfinite(true)
        self.counts["values of the last 60 days"] = int(known.sum())
        self.counts["of which lacking"] = lacking = int((known & np.isnan(held)).sum())
        self.counts["of which not yet revised"] = int((np.abs(held - true) > 0.01).sum())
        if lacking:
            self.broken.append(f"the store lacks {lacking} values")

    def _footprint(self):
        collect_garbage()  # as the service does after each cycle
        on_disk = sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())
        return round(resident_mib()), round(on_disk / 2**20, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", type=Path, default=Path("data"))
    parser.add_argument("--from", dest="first", type=parse_hour, default="2023-01-01")
    parser.add_argument("--bad-luck", type=float, default=1, help="multiplies the number of faults")
    parser.add_argument("--hours", type=int, default=365 * DAY)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--weather-every", type=int, default=12)
    given = parser.parse_args()
    logging.disable(logging.ERROR)
    tune_memory()
    first = given.first
    truth = load_archive([given.archive], first - 30 * DAY, first + given.hours + 3 * DAY)
    truth = truth.select(sorted([*DEFAULT_STATIONS, *NEIGHBOURS]))
    with tempfile.TemporaryDirectory() as folder:
        year = Year(truth, DEFAULT_STATIONS, Path(folder), given.seed, given.bad_luck, given.weather_every)
        result = {"from": iso(first), "bad luck": given.bad_luck} | year.run(first, given.hours)
    save("year", result)
    rows = [[name.replace("_", " "), f"{count:,}"] for name, count in sorted(result["counts"].items())]
    resident = [mib for mib, _ in year.footprint.values()]
    rows += [
        ["MiB resident, with the stand-in", f"{min(resident)} to {max(resident)}"],
        ["broken promises", len(year.broken)],
    ]
    publish("performance.md", "year", table([f"From {iso(first)[:10]}, bad luck {given.bad_luck:g}", "Count"], rows))
    print(*year.broken, sep="\n")
    raise SystemExit(bool(year.broken))


if __name__ == "__main__":
    main()
