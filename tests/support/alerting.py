"""Made-up forecasts and measurements with known answers, and a webhook that records what it gets."""

import csv
import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import DAY, REACH_HOURS, end_of, parse_hour
from smogcast.core.points import WEATHER_SITES, Place, Station
from smogcast.core.quantiles import NORMAL_SCORES, gaussian_copula
from smogcast.core.quantities import POLLUTANTS, WEATHER, missing
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import joined_past
from smogcast.forecast.summary import summarise
from smogcast.quality.screened import Screened
from smogcast_daemon.alerts.evaluation import Alerts
from smogcast_daemon.alerts.tables import Outbox
from smogcast_daemon.cycle.snapshot import Snapshot
from smogcast_daemon.settings.alerts import AlertSettings

NOON = parse_hour("2023-09-08T10:00Z")  # in Dutch summer time
PARK = Station("NL90001", "Park", 52.1, 5.1)
ROAD = Station("NL90002", "Road", 52.1, 5.2)
HOUTEN = Place("Houten", "Houten, Utrecht", 52.03, 5.17)
INDEPENDENT = gaussian_copula(np.eye(len(POLLUTANTS) * REACH_HOURS))
# All hours of a pollutant err alike.
LOCKSTEP = gaussian_copula(np.eye(len(POLLUTANTS))).repeat(REACH_HOURS, axis=-1)


def forecast_of(issued=NOON, stations=(PARK,), spread=0.0, copula=LOCKSTEP, **medians):
    """Normal errors around `medians` by pollutant, which broadcast to (station, lead). The others stay at 10."""
    reach = max([DAY, *(np.shape(values)[-1] for values in medians.values() if np.ndim(values))])
    mean = np.full((len(stations), len(POLLUTANTS), reach), 10, np.float32)
    for pollutant, values in medians.items():
        mean[:, POLLUTANTS.index(pollutant)] = values
    quantiles = np.maximum(mean[..., None] + np.float32(spread) * NORMAL_SCORES, 0)
    own = np.array([["estimated" if isinstance(point, Place) else "model"] for point in stations], "U10")
    tier = np.where(np.isnan(mean[..., 0]), "", own)
    return Forecast(issued, stations, mean, quantiles, tier, np.zeros(tier.shape, np.int64), "none", "test", copula)


def history_of(last=NOON, stations=(PARK,), **newest):
    """Six days at about 10, ending with the given values of each pollutant at every station."""
    hours = np.arange(last - 6 * DAY + 1, last + 1)
    air = np.tile((10 + hours % 2 / 100).astype(np.float32)[:, None, None], (1, len(stations), len(POLLUTANTS)))
    for pollutant, values in newest.items():
        air[-len(values) :, :, POLLUTANTS.index(pollutant)] = np.array(values)[:, None]
    return History(stations, int(hours[0]), air, missing(len(hours), len(WEATHER_SITES), len(WEATHER)))


def around(level, hours):
    """Values with this mean, which do not look like a stuck instrument."""
    return level + np.resize([-1.0, 1.0], hours)


class Watch:
    """Runs the alert step hour by hour, at 40 minutes past. Each cycle builds it anew, as a restart would.

    `stations` are the user's points, and `neighbours` the rest of the network.
    """

    def __init__(self, store, stations=(PARK,), neighbours=(), **settings):
        self.store, self.stations, self.neighbours = store, stations, neighbours
        self.settings, self.hour, self.snapshot = AlertSettings(**settings), NOON - 1, None

    def alerts(self):
        return Alerts(self.settings, self.store, "http://127.0.0.1:8724/")

    def cycle(self, step=1, measured=None, late=0, blind=False, silent=None, doubted=False, **forecast):
        """`late` is the age of the newest measurement, and `blind` is a cycle without a forecast.

        `silent` has, by pollutant, the hours without a reading at the first station; `doubted` sets them aside.
        """
        self.hour += step
        network = (*(point for point in self.stations if isinstance(point, Station)), *self.neighbours)
        history = history_of(self.hour - late, network, **measured or {}).between(self.hour - 200, self.hour)
        issued = None if blind else forecast_of(self.hour, self.stations, **forecast)
        reasons = np.zeros(history.air.shape, np.uint8)
        for pollutant, hours in (silent or {}).items():
            history.air[-hours:, 0, POLLUTANTS.index(pollutant)] = np.nan
            reasons[-hours:, 0, POLLUTANTS.index(pollutant)] = doubted
            if issued and hours > 6 and issued.tier[0, POLLUTANTS.index(pollutant)] == "model":
                issued.tier[0, POLLUTANTS.index(pollutant)] = "neighbours"
        past, now = joined_past(history, self.stations, self.hour), end_of(self.hour) + timedelta(minutes=40)
        wanted = any(one.outlook != "none" or one.type == "mqtt" for one in self.settings.receivers.values())
        summary = summarise(issued, past, history, WeatherForecast.none()) if issued and wanted else None
        self.status = self.alerts().evaluate(
            now, Screened(history, reasons, history.air[reasons > 0]), past, issued, summary
        )
        self.snapshot = Snapshot("replay", now, self.stations, issued, past=past, summary=summary, alerts=self.status)
        return [event.kind for event in self.status.events]

    def take(self, receiver):
        """Empties its outbox, as a receiver that works would."""
        outbox = Outbox(self.store)
        messages = outbox.pending(receiver)
        for message in messages:
            outbox.settle(receiver, message)
        return messages

    def rows(self):
        with (self.store.state_dir / "alerts.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))


class Hook:
    """Answers `status` on loopback. `received` holds the bodies that it accepted, and `attempts` every request."""

    def __init__(self, status=200):
        self.status, self.received, self.attempts = status, [], []
        self.awake = threading.Event()
        self.awake.set()
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), hook.status
                hook.attempts.append((self.path, self.headers))
                hook.awake.wait()
                if status == 200:
                    hook.received.append(body)
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()
