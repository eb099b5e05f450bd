"""The addresses of the page and the API. docs/page-and-api.md describes the replies."""

import gzip
import math
from collections.abc import Callable
from functools import lru_cache

from flask import Blueprint, Response, abort, request

from smogcast.core.hours import Hour, end_of, hour_of
from smogcast.core.places import PlaceError
from smogcast_daemon.cycle.looking_up import own_point
from smogcast_daemon.cycle.snapshot import Snapshot
from smogcast_daemon.web.allowance import Allowance, BusyError
from smogcast_daemon.web.lookup import matches, station_matches, town_match
from smogcast_daemon.web.replies import Replies, Table, encoded
from smogcast_daemon.web.score_documents import scorecard_document
from smogcast_daemon.web.values import Json

_HEADERS = {
    # Framing stays allowed, for dashboards: the page has nothing that a stray click could change.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_ENDPOINTS = {
    "status": "The mode, the forecast's age, the model, the feeds, the alert rules and the credits",
    "stations": "Every station and place in the settings, with its index now and at its worst",
    "stations/{code}": "One of those in full: measurements, hours, days, cleanest hours and alerts",
    "place?q={text}": "The same for any town, postcode, coordinates or station",
    "search?q={text}": "The towns and stations whose names start like that",
    "map": "The index across the country, now and by day",
    "stations/{code}/scorecard": "How the forecasts for one station have done",
    "scorecard": "The same over all stations",
    "alerts": "The alerts that stand",
    "forecast.csv": "The first 24 hours, as in forecasts/latest.csv",
    "forecast-72h.csv": "All hours, as in forecasts/latest-72h.csv",
    "days.csv": "Today, tomorrow and the day after, as in forecasts/days.csv",
    "days.xlsx": "The same as a workbook; in Dutch with ?lang=nl",
}
_FILE_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}
_COMPRESSED_TYPES = {"application/json", "image/svg+xml", "text/css", "text/html", "text/javascript"}
_LEAST_COMPRESSED_BYTES = 1000
# So that a file from a demo or a replay still says so in a downloads folder.
_FILE_PREFIXES = {"live": "smogcast", "replay": "smogcast-replay", "demo": "smogcast-SIMULATED"}


def blueprint(get_snapshot: Callable[[], Snapshot]) -> Blueprint:
    web = Blueprint("web", __name__, static_folder="static", static_url_path="/static")
    api = _Api(get_snapshot)
    web.add_url_rule("/", "page", lambda: web.send_static_file("index.html"))
    web.add_url_rule("/api/v1/", view_func=api.index)
    web.add_url_rule("/api/v1/status", view_func=api.status)
    web.add_url_rule("/api/v1/stations", view_func=api.stations)
    web.add_url_rule("/api/v1/stations/<path:code>", view_func=api.station)
    web.add_url_rule("/api/v1/stations/<path:code>/scorecard", view_func=api.scorecard)
    web.add_url_rule("/api/v1/place", view_func=api.place)
    web.add_url_rule("/api/v1/search", view_func=api.search)
    web.add_url_rule("/api/v1/map", view_func=api.map)
    web.add_url_rule("/api/v1/scorecard", view_func=api.scorecard)
    web.add_url_rule("/api/v1/alerts", view_func=api.alerts)
    web.add_url_rule("/api/v1/<any(forecast, 'forecast-72h', days):table>.csv", view_func=api.csv)
    web.add_url_rule("/api/v1/days.xlsx", view_func=api.workbook)
    web.add_url_rule("/api/v1/<path:_>", view_func=api.unknown)
    web.register_error_handler(BusyError, _busy)
    web.after_request(_secured)
    web.after_request(_compressed)
    return web


class _Api:
    def __init__(self, get_snapshot: Callable[[], Snapshot]) -> None:
        self._get_snapshot = get_snapshot
        self._allowance = Allowance()

    def index(self) -> Response:
        return _reply({"endpoints": _ENDPOINTS})

    def status(self) -> Response:
        documents = self._replies().documents
        return _reply(documents.status() | {"edition": documents.edition})

    def stations(self) -> Response:
        return _reply(self._replies().stations())

    def station(self, code: str) -> Response:
        replies = self._replies()
        return _reply(replies.own(_own_code(code, replies.documents.snapshot)))

    def place(self) -> Response:
        replies = self._replies()
        snapshot = replies.documents.snapshot
        text = request.args.get("q", "").strip() or next((point.code for point in snapshot.stations), "")
        # Until a cycle has read the store, even the user's own names are unknown, and might be taken for towns.
        if snapshot.screened is None:
            return _reply({"error": snapshot.reason, "kind": "not_ready"}, 503)
        if not text:
            return _reply({"error": "Give a town, postcode or station as q.", "kind": "no_point"}, 404)
        try:
            return _reply(replies.place(text))
        except PlaceError as error:
            candidates = [*map(town_match, error.candidates), *station_matches(snapshot, text)]
            return _reply({"error": str(error), "kind": error.kind, "candidates": candidates}, 404)

    def search(self) -> Response:
        with self._allowance.spent():
            return _reply({"matches": matches(self._get_snapshot(), request.args.get("q", ""))})

    def map(self) -> Response:
        return _reply(self._replies().map())

    def scorecard(self, code: str | None = None) -> Response:
        replies = self._replies()
        snapshot = replies.documents.snapshot
        return _reply(replies.labelled(scorecard_document(snapshot.scorecard, code and _own_code(code, snapshot))))

    def alerts(self) -> Response:
        replies = self._replies()
        return _reply(replies.labelled({"alerts": replies.documents.alerts.all}))

    def csv(self, table: Table) -> Response:
        replies = self._replies()
        if not (forecast := replies.documents.forecast):
            return _no_forecast(replies)
        return _download(replies.table(table, forecast), replies, table, "csv", forecast.issued)

    def workbook(self) -> Response:
        replies = self._replies()
        if not (summary := replies.documents.points.summary):
            return _no_forecast(replies)
        content = replies.workbook(summary, "nl" if request.args.get("lang") == "nl" else "en")
        return _download([content], replies, "days", "xlsx", summary.issued)

    def unknown(self, _: str) -> Response:
        return _reply({"error": f"There is nothing at {request.path}. /api/v1/ lists the addresses."}, 404)

    def _replies(self) -> Replies:
        snapshot = self._get_snapshot()
        hour = hour_of(snapshot.now())
        latest: Replies | None = snapshot.memo.get(self)
        if latest is None or latest.documents.hour != hour:
            latest = snapshot.memo[self] = Replies(snapshot, hour, self._allowance)
        return latest


def _own_code(text: str, snapshot: Snapshot) -> str:
    if not (point := own_point(snapshot, text)):
        cure = "/api/v1/stations lists its own, and /api/v1/place?q= gives any other."
        abort(_reply({"error": f"This daemon has no station or place {text}. {cure}"}, 404))
    return point.code


def _reply(body: Json | bytes, status: int = 200) -> Response:
    return Response(body if isinstance(body, bytes) else encoded(body), status, mimetype="application/json")


def _no_forecast(replies: Replies) -> Response:
    return _reply({"error": replies.documents.status()["reason"] or "This hour's days could not be worked out."}, 503)


def _download(pieces: list[bytes], replies: Replies, table: Table, ending: str, issued: Hour) -> Response:
    prefix = _FILE_PREFIXES[replies.documents.snapshot.mode] + ("" if table == "forecast" else f"-{table}")
    disposition = f"attachment; filename={prefix}-{end_of(issued):%Y-%m-%dT%H%MZ}.{ending}"
    return Response(pieces, mimetype=_FILE_TYPES[ending], headers={"Content-Disposition": disposition})


def _busy(error: BusyError) -> Response:
    response = _reply({"error": str(error), "kind": "busy"}, 429)
    response.headers["Retry-After"] = str(math.ceil(error.wait_seconds))
    return response


def _secured(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _compressed(response: Response) -> Response:
    """The page and its figures shrink to a fifth, which is what makes it quick on a phone."""
    response.vary.add("Accept-Encoding")
    is_worth_it = response.mimetype in _COMPRESSED_TYPES and (response.content_length or 0) >= _LEAST_COMPRESSED_BYTES
    if is_worth_it and response.status_code == 200 and request.accept_encodings["gzip"]:
        response.direct_passthrough = False
        response.set_data(_gzipped(response.get_data()))
        response.content_encoding = "gzip"
    return response


@lru_cache(maxsize=24)
def _gzipped(body: bytes) -> bytes:
    return gzip.compress(body, compresslevel=6)
