"""The stand-in's requests and replies, and the ways in which a service can misbehave."""

import gzip
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime


@dataclass
class Request:
    service: str
    path: str
    rest: str  # of the path, after the service's prefix
    query: dict
    headers: object


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


class Refusal(Exception):  # noqa: N818
    """The request breaks the service's contract."""

    def __init__(self, reason, field="reason"):
        super().__init__(reason)
        self.reply = as_json({field: reason}, 400)


def as_json(content, status=200):
    return Reply(status, json.dumps(content).encode(), {"Content-Type": "application/json"})


def page(status):
    return Reply(status, b"<html><body><h1>Sorry</h1></body></html>", {"Content-Type": "text/html"})


def only(query, allowed):
    if unknown := set(query) - set(allowed.split()):
        raise Refusal(f"unknown parameters {sorted(unknown)}")


def seconds_of(stamp):
    try:
        return datetime.strptime(stamp, "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=UTC).timestamp()
    except ValueError:
        raise Refusal(f"malformed time {stamp}") from None


def stamp_of(seconds, zone="Z"):
    return datetime.fromtimestamp(int(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%S") + zone


def _trickle(start):
    def write(stream, closing):
        stream.write(start)
        while not closing.wait(0.1):
            stream.write(b" ")

    return write


def _endless(stream, closing):
    stream.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
    while not closing.is_set():
        stream.write(b" " * 65536)


# Each makes a Reply, or a function that writes to the connection itself.
FAULTS = {
    "html": lambda: page(200),
    "empty": lambda: Reply(200),
    "garbage": lambda: Reply(200, bytes(range(256))),
    "wrong_shape": lambda: as_json({"data": 7, "hourly": [], "coverages": "none"}),
    "deep": lambda: Reply(200, b"[" * 200_000),
    "bomb": lambda: Reply(200, gzip.compress(b" " * 30_000_000, 1), {"Content-Encoding": "gzip"}),
    "endless": lambda: _endless,
    "headers_only": lambda: lambda stream, _: stream.write(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n"),
    "reset": lambda: lambda *_: None,
    "hang": lambda: lambda _, closing: closing.wait(),
    "trickle": lambda: _trickle(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"),
    "trickle_headers": lambda: _trickle(b"HTTP/1.1 200 OK\r\nServer:"),
}


def faulty(kind):
    if isinstance(kind, Reply):
        return kind
    return page(kind) if isinstance(kind, int) else FAULTS[kind]()
