"""A mock of every live service, on loopback and over real HTTP, serving any History.

    with StandIn(history, now=lambda: clock.now) as stand_in:
        settings = stand_in.feed_settings()  # or .settings_toml()
        stand_in.fail("luchtmeetnet", 502, times=2)
        ...
        assert not stand_in.violations

As a process: python -m tests.support.stand_in --help
"""

import argparse
import ssl
import threading
import time
import tomllib
from collections import deque
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from smogcast.core.hours import DAY, hour_of, parse_hour
from smogcast.feeds.settings import FeedSettings
from tests.support import stand_in_air, stand_in_files, stand_in_weather
from tests.support.stand_in_replies import Refusal, Reply, Request, faulty, page

# Path prefix → the service's name in `fail` and `requests`, and what answers.
ROUTES = {
    "/open_api/": ("luchtmeetnet", stand_in_air.luchtmeetnet),
    "/collections/": ("knmi", stand_in_weather.meteogate),
    "/edr/v1/collections/": ("knmi", stand_in_weather.edr),
    "/v1/forecast": ("open_meteo", stand_in_weather.open_meteo),
    "/v1/air-quality": ("cams", stand_in_weather.cams),
    "/data/luchtmeetnet/": ("rivm_files", stand_in_files.static_file),
    "/uurgegevens/": ("knmi_files", stand_in_files.static_file),
}


@dataclass
class _Fault:
    service: str
    kind: object
    times: float
    when: object


class StandIn:
    """The attributes may be changed while it serves: a new `history` is how values get revised.

    `rate_limit=None` lifts Luchtmeetnet's limit, here and in the settings that this gives out.
    """

    def __init__(
        self, history, now=lambda: datetime.now(UTC), *, rate_limit=100, page_size=1000, knmi_key=None, port=0
    ):
        self.history, self.now = history, now
        self.rate_limit, self.page_size = rate_limit, page_size
        self.knmi_key = knmi_key  # with one, the settings lead to the EDR API instead of MeteoGate
        self.air_delay_minutes = 20
        self.weather_delay_minutes = 15
        self.modelled = None  # a History with the weather that Open-Meteo gives, if not that of `history`
        self.previous_run_drift = 0.0  # °C that an earlier run is warmer, for each day that it looked ahead
        self.files = {}  # path → bytes, for the file hosts; stand_in_files makes them
        self.requests = []  # every Request so far
        self.violations = []  # what a real service would have held against the client
        self.closing = threading.Event()
        self._faults, self._recent, self._lock = [], deque(), threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def use_tls(self, certificate, key):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")
        return self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings_toml(self):
        """The [feeds] tables, without the waits that spare the real services."""
        knmi = f'url = "{self.url}/edr/v1"\nkey = "{self.knmi_key}"' if self.knmi_key else f'url = "{self.url}"'
        return (
            "[feeds]\nretry_wait_seconds = 0\n"
            f'[feeds.luchtmeetnet]\nurl = "{self.url}/open_api"\nseconds_between_requests = 0\n'
            + ("" if self.rate_limit else "requests_per_5_minutes = 100000\n")
            + f"[feeds.knmi]\n{knmi}\n"
            f'[feeds.open_meteo]\nurl = "{self.url}"\n'
            f'[feeds.files]\nrivm_url = "{self.url}/data/luchtmeetnet"\nknmi_url = "{self.url}/uurgegevens"\n'
        )

    def feed_settings(self, **changes):
        """A change that is a dict is merged into that table."""
        tables = tomllib.loads(self.settings_toml())["feeds"]
        for name, change in changes.items():
            tables[name] = tables[name] | change if isinstance(change, dict) else change
        return FeedSettings(**tables)

    def fail(self, service, kind, times=float("inf"), when=lambda request: True):
        """`service` is a name in ROUTES, or "all". `kind` is a status, a Reply, or a name in FAULTS."""
        self._faults.append(_Fault(service, kind, times, when))

    def heal(self):
        self._faults.clear()

    def asked(self, service):
        return [request for request in self.requests if request.service == service]

    def answer(self, target, headers):
        parts = urlsplit(target)
        prefix = next((prefix for prefix in ROUTES if parts.path.startswith(prefix)), "")
        service, route = ROUTES.get(prefix, ("unknown", lambda *_: page(404)))
        request = Request(service, parts.path, parts.path.removeprefix(prefix), dict(parse_qsl(parts.query)), headers)
        with self._lock:
            self.requests.append(request)
            if not headers.get("User-Agent", "").lower().startswith("smogcast/"):
                self.violations.append(f"{target}: no User-Agent of its own")
            if service == "luchtmeetnet" and self._over_limit():
                self.violations.append(f"{target}: over the rate limit")
                return page(429)
            for fault in self._faults:
                if fault.service in (service, "all") and fault.times > 0 and fault.when(request):
                    fault.times -= 1
                    return faulty(fault.kind)
        try:
            return route(self, request)
        except Refusal as refusal:
            self.violations.append(f"{target}: {refusal}")
            return refusal.reply

    def _over_limit(self):
        """A request is forgotten after five minutes on the served clock or the real one, since the first may stand."""
        moment = (self.now().timestamp(), time.monotonic())
        while self._recent and any(abs(b - a) >= 300 for a, b in zip(self._recent[0], moment, strict=True)):
            self._recent.popleft()
        self._recent.append(moment)
        return self.rate_limit is not None and len(self._recent) > self.rate_limit


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except OSError:
            self.close_connection = True  # clients are meant to hang up on some faults

    def do_GET(self):
        stand_in = self.server.stand_in
        reply = stand_in.answer(self.path, self.headers)
        if not isinstance(reply, Reply):
            self.close_connection = True
            reply(self.wfile, stand_in.closing)
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, *_):
        pass


def moved_to_now(history, hour):
    """`history` moved in time so that `hour` is the newest that has ended, for a process on the real clock."""
    return replace(history, first=history.first + hour_of(datetime.now(UTC)) - hour)


def main():
    from smogcast.archives.loading import load_archive
    from smogcast.archives.simulation import simulated_history

    parser = argparse.ArgumentParser(description="Serves history as if it were live, and prints the settings for it.")
    parser.add_argument("--archive", type=Path, help="default: simulated data")
    parser.add_argument("--hour", type=parse_hour, default="2023-09-08T12:00Z", help="the hour that is served as now")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--page-size", type=int, default=1000)
    given = parser.parse_args()
    span = (given.hour - 62 * DAY, given.hour + 7 * DAY)
    history = load_archive([given.archive], *span) if given.archive else simulated_history(*span, 20)
    with StandIn(moved_to_now(history, given.hour), port=given.port, page_size=given.page_size) as stand_in:
        stand_in.air_delay_minutes = stand_in.weather_delay_minutes = 0
        print(stand_in.settings_toml(), flush=True)
        stand_in.closing.wait()


if __name__ == "__main__":
    main()
