"""The read-only HTTP server: the page, the API, /metrics and /healthz."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from flask import Flask, Response, jsonify
from waitress.server import create_server

from smogcast.core.hours import iso
from smogcast.support.errors import InputError
from smogcast_daemon.cycle.snapshot import Snapshot
from smogcast_daemon.settings.loading import Settings
from smogcast_daemon.web.hosts import checking_hosts
from smogcast_daemon.web.metrics import Metrics
from smogcast_daemon.web.routes import blueprint
from smogcast_daemon.web.shared_body import sent_without_copy


def create_app(get_snapshot: Callable[[], Snapshot], metrics: Metrics) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.register_blueprint(blueprint(get_snapshot))
    app.after_request(sent_without_copy)

    @app.get("/metrics")
    def exposition() -> Response:
        parts = cast(list[bytes], metrics.parts())  # `sent_without_copy` unpacks them
        return Response(parts, content_type="text/plain; version=0.0.4; charset=utf-8")

    @app.get("/healthz")
    def health() -> tuple[Response, int]:
        snapshot = get_snapshot()
        faults = [f"{feed.name}: {feed.message}" for feed in snapshot.feeds if not feed.ok]
        faults += filter(None, [snapshot.model.problem, *dict.fromkeys(snapshot.problems.values())])
        serving = snapshot.current_forecast() is not None
        if serving:
            status = "degraded" if faults else "ok"
        else:
            status = "stale" if snapshot.forecast else "no_forecast" if snapshot.cycles else "starting"
        issued = None if snapshot.last_issued is None else iso(snapshot.last_issued)
        answer = jsonify(status=status, mode=snapshot.mode, issued_at=issued, reason=snapshot.reason, problems=faults)
        return answer, 200 if serving else 503

    return app


def listen_on(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = str(error.strerror).split(" (")[0].lower()
        raise InputError(
            f"Cannot listen on {host}:{port}: {reason}. Choose another address with --listen or the `listen` setting."
        ) from None


@contextmanager
def serving(app: Flask, listener: socket.socket, get_settings: Callable[[], Settings] = Settings) -> Iterator[str]:
    """Serves until the block ends, and yields the address. A slow client occupies no thread."""
    host, port = listener.getsockname()[:2]
    server = create_server(
        checking_hosts(app, host, get_settings),
        sockets=[listener],
        ident="smogcast",
        threads=2,  # more would only take turns with the cycle at the interpreter
        connection_limit=500,
        channel_timeout=30,
        cleanup_interval=10,
        max_request_header_size=16 * 2**10,
        max_request_body_size=2**10,
        outbuf_overflow=64 * 2**20,  # spilling to a file would fail on a full disk
        asyncore_use_poll=True,
        asyncore_loop_timeout=10,
    )
    threading.Thread(target=server.run, name="http", daemon=True).start()
    address = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
    try:
        yield address
    finally:
        server.close()
