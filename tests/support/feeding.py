"""A LiveSource before a stand-in, with the least that a store must do for it."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from smogcast.archives.simulation import simulated_history
from smogcast.core.history import History
from smogcast.core.hours import DAY, end_of, hour_of, parse_hour
from smogcast.core.tables import air_grid, air_rows, weather_grid, weather_rows
from smogcast.feeds.live import LiveSource
from smogcast.feeds.source import AlreadyStored

NOW = parse_hour("2023-09-08T12:00Z")


def history_around_now(stations):
    return simulated_history(NOW - 30 * DAY, NOW + 5 * DAY, stations)


class Clock:
    def __init__(self, hour=NOW):
        self.now = end_of(hour) + timedelta(minutes=40)

    def __call__(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)


class Feeding:
    def __init__(self, stand_in, state_dir, codes=None, known=True, places=(), **settings):
        self.stand_in = stand_in
        self.source = LiveSource(stand_in.feed_settings(**settings), state_dir)
        self.held = AlreadyStored(
            tuple(codes or ([] if places else stand_in.history.codes[:2])),
            stand_in.history.stations if known else (),
            places=tuple(places),
        )
        self._air = air_rows()

    def poll(self, seconds=30):
        return self._keep(self.source.poll(self.stand_in.now(), self.held, seconds))

    def probe(self):
        return self.source.probe(self.stand_in.now(), self.held)

    def backfill(self, seconds=30):
        return self._keep(self.source.backfill(self.stand_in.now(), self.held, seconds))

    def _keep(self, poll):
        stations = {station.code: station for station in (*self.held.stations, *poll.stations)}
        self._air = np.concatenate([self._air, poll.air])
        newest = hour_of(self.stand_in.now())
        codes, span = sorted(stations), (newest - 30 * DAY, newest)
        grids = air_grid(self._air, codes, *span), weather_grid(weather_rows(), *span)
        history = History(tuple(map(stations.get, codes)), span[0], *grids)
        self.held = replace(
            self.held, stations=history.stations, history=history, notes={**self.held.notes, **poll.notes}
        )
        return poll


def reports(poll):
    return {report.name: report for report in poll.reports}
