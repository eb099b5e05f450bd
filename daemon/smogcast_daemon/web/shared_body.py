"""Replies that are sent from the bytes that the daemon holds anyway.

waitress copies a plain body for each client, but reads a file only as fast as the client does. At 100 stations, 200
stalled scrapes add 9 MiB this way, and 730 MiB without.
"""

import io
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import IO, TypeAlias, cast

from flask import Response, request
from werkzeug.wsgi import wrap_file

_PIECES_PER_PACK = 64
_unpacked = lru_cache(maxsize=1)(zlib.decompress)  # a pack is read in several goes


class Packed:
    """Bytes that are held compressed. The metrics of 450 points are 15 MiB, and mostly repeat themselves."""

    def __init__(self, content: bytes) -> None:
        self._size, self._packed = len(content), zlib.compress(content, level=1)

    def __len__(self) -> int:
        return self._size

    def __bytes__(self) -> bytes:
        return _unpacked(self._packed)


Part: TypeAlias = bytes | Packed


def packed(pieces: Iterator[bytes]) -> list[Packed]:
    """In small packs, so that a slow client's next read unpacks little."""
    return [Packed(pack) for pack in iter(lambda: b"".join(islice(pieces, _PIECES_PER_PACK)), b"")]


def sent_without_copy(response: Response) -> Response:
    if response.is_sequence and response.status_code == 200:
        body = _Joined(response.iter_encoded())
        response.content_length = body.size
        response.response = wrap_file(request.environ, cast(IO[bytes], body))
        response.direct_passthrough = True
    return response


class _Joined(io.RawIOBase):
    """Several byte strings as one file."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._parts, self._position = list(parts), 0
        self.size = sum(map(len, self._parts))

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        first, last, pieces = self._position, self.size if size < 0 else self._position + size, []
        for part in self._parts:
            if last > 0 and first < len(part):
                pieces.append(bytes(part)[max(first, 0) : last])
            first, last = first - len(part), last - len(part)
        self._position += sum(map(len, pieces))
        return b"".join(pieces)
