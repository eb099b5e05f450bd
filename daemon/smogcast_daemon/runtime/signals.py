"""The signals that stop or reload the service."""

import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

STOPS = (signal.SIGTERM, signal.SIGINT)


@contextmanager
def caught_signals(*numbers: int) -> Iterator[socket.socket]:
    """Yields a socket that gets each signal's number as a byte. After the block they are ignored.

    A Python handler would not do: if the signal reaches another thread, it runs only when the main one next wakes.
    """
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        for number in numbers:
            signal.signal(number, lambda *_: None)
        try:
            yield reader
        finally:
            signal.set_wakeup_fd(-1)
