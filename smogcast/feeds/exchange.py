"""One HTTP request that ends on time, whatever the server or the resolver does.

The timeouts of requests bound each read, not their sum, and no look-up at all. So the request runs in a thread of its
own, which the caller leaves at the deadline, after shutting its socket so that the thread ends too.
"""

import logging
import re
import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

from smogcast import __version__
from smogcast.feeds.deadline import Deadline

USER_AGENT = f"smogcast/{__version__} (self-hosted air quality forecaster)"
_ERROR_BYTES = 4096


class TooLargeError(Exception):
    pass


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    error_body: bytes  # the start of the body, unless the status is 200


def new_session() -> requests.Session:
    session = _Session()
    session.headers["User-Agent"] = USER_AGENT
    session.auth = lambda request: request  # or ~/.netrc would replace a key
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter())
    return session


class Exchange(threading.Thread):
    """A GET whose body goes to `write`. It follows no redirect."""

    def __init__(
        self,
        session: requests.Session,
        url: str,
        headers: Mapping[str, str],
        write: Callable[[bytes], object],
        max_bytes: int,
        silence_seconds: float,
    ) -> None:
        super().__init__(name="feed-request", daemon=True)
        self._get = partial(session.get, url, headers=headers, stream=True, timeout=silence_seconds)
        self._write, self._max_bytes = write, max_bytes
        self._outcome: Answer | Exception = TimeoutError()
        self.socket: socket.socket | None = None
        self.abandoned = False

    def finish(self, deadline: Deadline) -> Answer:
        """Raises TimeoutError, TooLargeError, or what requests or `write` raised."""
        self.start()
        while self.is_alive() and deadline.remaining:
            self.join(min(deadline.remaining, 0.1))
        if self.is_alive():
            self.abandoned = True
            if self.socket:
                with suppress(OSError):
                    self.socket.shutdown(socket.SHUT_RDWR)
            raise TimeoutError
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def run(self) -> None:
        try:
            with self._get() as response:
                error_body = b""
                if response.status_code == 200:
                    self._copy(response)
                else:
                    with suppress(requests.RequestException):  # the status counts, whatever becomes of the body
                        error_body = next(response.iter_content(_ERROR_BYTES), b"")
                self._outcome = Answer(response.status_code, response.headers, error_body)
        except Exception as error:
            self._outcome = error

    def _copy(self, response: requests.Response) -> None:
        size = 0
        for chunk in response.iter_content(65536):
            size += len(chunk)
            if size > self._max_bytes:
                raise TooLargeError
            if self.abandoned:
                return
            self._write(chunk)


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """None, since requests would read a redirect's body without limit, and book no hop with the budget."""


class _Connection(HTTPConnection):
    def getresponse(self) -> Any:
        exchange = threading.current_thread()
        assert isinstance(exchange, Exchange)
        exchange.socket = self.sock
        if exchange.abandoned:
            raise TimeoutError
        return super().getresponse()


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Adapter(HTTPAdapter):
    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        watched = {HTTPConnection: _Connection, HTTPSConnection: _SecureConnection}
        pool.ConnectionCls = watched.get(pool.ConnectionCls, pool.ConnectionCls)
        return pool


def _without_keys(record: logging.LogRecord) -> bool:
    record.msg, record.args = re.sub(r"apikey=[^&\s]*", "apikey=***", record.getMessage()), ()
    return True


# These log whole addresses, and Open-Meteo takes its key in the query.
for _logger in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_logger).addFilter(_without_keys)
