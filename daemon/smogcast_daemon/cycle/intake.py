"""From a source into the store."""

from dataclasses import replace
from datetime import datetime

from smogcast.core.catalogue import catalogue_stations
from smogcast.core.hours import DAY, LOOKBACK_HOURS, REACH_HOURS, Hour, hour_of
from smogcast.core.tables import weather_grid
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.feeds.source import FORECAST_KEEPS_HOURS, AlreadyStored, Poll, Source
from smogcast.store import Store
from smogcast_daemon.cycle.feed_health import FeedHealthBook
from smogcast_daemon.settings.loading import Settings

_FETCHED = "outlook_fetched"  # the note with the hour of the last real weather forecast


def nothing_stored(settings: Settings) -> AlreadyStored:
    """What a source is told on a fresh machine: the user's points, and the catalogue."""
    return AlreadyStored(settings.stations, tuple(catalogue_stations()), places=settings.places)


class Intake:
    def __init__(self, settings: Settings, store: Store, source: Source) -> None:
        self.settings, self.source, self._store = settings, source, store
        self._notes, self._feed_notes = store.notes("intake"), store.notes("feeds")
        self.health = FeedHealthBook(store.notes("feed_health"))

    def poll(self, now: datetime) -> WeatherForecast:
        """Stores the newest hours, and returns the weather to come."""
        held, hour = self._held(now), hour_of(now)
        poll = self.source.poll(now, held, self.settings.poll_deadline_seconds)
        self.health.polled(now, poll.reports)
        weather = WeatherForecast.of(poll.weather_kind, weather_grid(poll.modelled, hour + 1, hour + REACH_HOURS))
        with self._store.transaction():
            self._keep(poll, held, hour)
            self.health.save()
            if weather.kind != "none":
                self._notes[_FETCHED] = str(hour) if weather.kind == "forecast" else "0"
            elif not all(report.ok for report in poll.reports):
                weather = self._earlier_weather_forecast(hour)
            self._store.keep_weather_forecast(hour, weather)
        return weather

    def backfill(self, now: datetime) -> tuple[int, bool]:
        """Stores older hours. Returns how many values that brought, and whether more are to come."""
        held = self._held(now)
        poll = self.source.backfill(now, held, self.settings.poll_deadline_seconds)
        self.health.backfilled(poll.reports)
        return self._keep(poll, held, hour_of(now)), poll.more

    def _held(self, now: datetime) -> AlreadyStored:
        hour, held = hour_of(now), nothing_stored(self.settings)
        known = {station.code: station for station in held.stations}
        for station in self._store.stations():
            known[station.code] = station.completed_by(known.get(station.code, station))
        history = self._store.history(hour - LOOKBACK_HOURS - DAY, hour, held.codes)
        return replace(held, stations=tuple(known.values()), history=history, notes=self._feed_notes.copy())

    def _keep(self, poll: Poll, held: AlreadyStored, hour: Hour) -> int:
        in_use = {*held.codes, *poll.air["station"]}
        with self._store.transaction():
            self._store.add_stations([*(known for known in held.stations if known.code in in_use), *poll.stations])
            self._feed_notes.update(poll.notes)
            return self._store.add_air(poll.air, hour) + self._store.add_weather(poll.observed, poll.modelled, hour)

    def _earlier_weather_forecast(self, hour: Hour) -> WeatherForecast:
        if not 0 <= hour - int(self._notes.get(_FETCHED, "0")) <= FORECAST_KEEPS_HOURS:
            return WeatherForecast.none()
        return WeatherForecast.of("forecast", self._store.modelled_weather(hour + 1, hour + REACH_HOURS))
