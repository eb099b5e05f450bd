"""Finds the files that may be RIVM's or KNMI's, also inside zips, and reads what their names say."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO

import numpy as np

from smogcast.archives.limits import MAX_ZIP_EXPANSION
from smogcast.archives.notices import Notices
from smogcast.core.hours import Hour
from smogcast.support.errors import ArchiveError

_SUFFIXES = (".csv", ".tsv", ".txt", ".json", "")
_RIVM_NAME = re.compile(
    r"(?P<year>(19|20)\d\d)(_(?P<month>0[1-9]|1[0-2]))?(_(no2|o3|pm10|pm2\.?5)\.(csv|zip)|\.zip)", re.IGNORECASE
)
FORECASTS_NAME = re.compile(r"forecasts_(?P<year>20\d\d)_(?P<month>0[1-9]|1[0-2])\.csv", re.IGNORECASE)
KNMI_NAME = re.compile(r"uurgeg_(?P<site>\d+)_(?P<year>(19|20)\d\d)-(?P<last_year>20\d\d)\.(txt|zip)", re.IGNORECASE)
# RIVM's yearly zips hold these too, and they are as large as the four that matter.
_OTHER_COMPONENT = re.compile(r"\d{4}(_\d\d)?_(no|nox|so2|co|nh3|h2s|bc|fn|ufp|c\dh\d+)\.csv", re.IGNORECASE)
_UNUSUAL_ZIP = "its zip has a password or an unusual compression. Unpack it first."
_READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, UnicodeDecodeError)


@dataclass(frozen=True)
class ArchiveFile:
    path: PurePath  # of a file in a zip: the zip's path, then its own
    size: int
    opener: Callable[[], IO[bytes]]
    expansion: float = 1  # of its zip

    @property
    def has_official_name(self) -> bool:
        return _named_span(self.path.name) is not None

    @property
    def is_validated(self) -> bool:
        """RIVM publishes provisional data by the month and validated data by the year, in folders named so."""
        for part in reversed(self.path.parts):
            if part.lower().startswith(("vastgesteld", "actueel", "voorlopig")):
                return part.lower().startswith("vastgesteld")
        named = _RIVM_NAME.fullmatch(self.path.name)
        return named is not None and not named["month"]

    def fault(self, cause: str, line: int | None = None) -> ArchiveError:
        return ArchiveError(f"Cannot read {self.path}{f', line {line}' if line else ''}: {cause}")

    def check_size(self, limit: int) -> None:
        if self.size > limit:
            raise self.fault(f"it is larger than {limit >> 20} MiB. Split it by year.")
        if self.expansion > MAX_ZIP_EXPANSION:
            raise self.fault(f"its zip unpacks to over {MAX_ZIP_EXPANSION} times its size. Download it again.")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _naming_read_errors(self.path), self.opener() as stream:
            yield stream


def find_files(
    folders: Sequence[Path], first: Hour, last: Hour, notices: Notices | None = None
) -> Iterator[ArchiveFile]:
    """Folder by folder, in the order of their names, but for those whose official name rules out the period."""
    seen: set[Path] = set()
    notices = notices or Notices()
    for path in (path for folder in folders for path in _walk(folder, seen, notices) if _may_matter(path, first, last)):
        if path.suffix.lower() == ".zip":
            yield from _zipped(path, first, last, notices)
        elif reason := _reason_to_skip(path):
            notices.skipped(path, reason)
        else:
            yield ArchiveFile(path, path.stat().st_size, partial(_open_file, path))


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _walk(top: Path, seen: set[Path], notices: Notices) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        notices.skipped(Path(error.filename), f"cannot be opened as a folder ({error.strerror}).")

    with _naming_read_errors(top):
        if not top.exists():
            raise ArchiveError(
                f"There is no folder {top}. Give one with RIVM and KNMI files: `smogcast fetch` fills one."
            )
        if top.is_file():
            yield top
            return
    for folder, subfolders, names in os.walk(top, onerror=unreadable, followlinks=True):
        if Path(folder).resolve() in seen:  # links can form a loop
            subfolders.clear()
            continue
        seen.add(Path(folder).resolve())
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
            if path.is_file():
                yield path
            else:
                notices.skipped(path, "not an ordinary file, or a link that leads nowhere.")


def _zipped(path: Path, first: Hour, last: Hour, notices: Notices) -> Iterator[ArchiveFile]:
    if _named_span(path.name) is None and not zipfile.is_zipfile(path):
        notices.skipped(path, "not a zip that can be opened. Download it again.")
        return
    with _naming_read_errors(path), zipfile.ZipFile(path) as zipped:
        expansion = sum(entry.file_size for entry in zipped.infolist()) / path.stat().st_size
        for entry in sorted(zipped.infolist(), key=lambda entry: entry.filename):
            inner = path / entry.filename.lstrip("/")
            if not entry.filename or entry.is_dir() or not _may_matter(inner, first, last):
                continue
            file = ArchiveFile(inner, entry.file_size, partial(zipped.open, entry), expansion)
            # zipfile cannot bound the memory that other compression methods take.
            plain = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not entry.flag_bits & 1
            if reason := _reason_to_skip(inner) or ("" if entry.file_size else "empty."):
                notices.skipped(inner, reason)
            elif plain:
                yield file
            elif file.has_official_name:
                raise file.fault(_UNUSUAL_ZIP)
            else:
                notices.skipped(inner, _UNUSUAL_ZIP)


def _reason_to_skip(path: PurePath) -> str:
    if path.suffix.lower() == ".zip":
        return "a zip within a zip. Unpack the outer one."
    if path.suffix.lower() not in _SUFFIXES:
        return "not CSV, text, JSON or zip. If it holds measurements, unpack it or save it as CSV."
    return "a component that Smogcast does not forecast." if _OTHER_COMPONENT.fullmatch(path.name) else ""


def _may_matter(path: PurePath, first: Hour, last: Hour) -> bool:
    if path.name.startswith("."):
        return False
    span = _named_span(path.name)
    return span is None or (span[0] <= last and first <= span[1])


def _named_span(name: str) -> tuple[Hour, Hour] | None:
    """The hours that a file with this name can hold, on RIVM's clock or KNMI's; None for any other name."""
    if named := KNMI_NAME.fullmatch(name):
        start, end = np.datetime64(named["year"]), np.datetime64(named["last_year"])
    elif named := _RIVM_NAME.fullmatch(name) or FORECASTS_NAME.fullmatch(name):
        start = end = np.datetime64("-".join(filter(None, named.group("year", "month"))))
    else:
        return None
    first, last = np.array([start, end + 1]).astype("datetime64[h]").astype(np.int64).tolist()
    return first, last


@contextmanager
def _naming_read_errors(path: PurePath) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise ArchiveError(f"Cannot read {path}: permission denied. Let this user read it.") from error
    except _READ_ERRORS as error:
        raise ArchiveError(f"Cannot read {path}: it is damaged ({error}). Download it again, or remove it.") from error
