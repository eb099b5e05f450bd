"""The SQLite file: its lock, transactions, schema versions, backup and repair."""

import logging
import os
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self, TypeAlias

from filelock import FileLock, Timeout

from smogcast import __version__
from smogcast.support.errors import StoreError
from smogcast.support.files import replacing

STORE_NAME = "store.sqlite"
BACKUP_NAME = "store.backup.sqlite"
UPGRADE_BACKUP_NAME = f"store.before-{__version__}.sqlite"
_LOCK_NAME = "daemon.lock"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_NOTES = ["CREATE TABLE notes (topic TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (topic, key)) WITHOUT ROWID"]

# From one version of a part's tables to the next: an SQL script, or a function that is given the connection.
Step: TypeAlias = str | Callable[[sqlite3.Connection], None]

log = logging.getLogger(__name__)


class DamagedStoreError(StoreError):
    """The file is no sound database. `Database.repair` mends it."""


class Database:
    """One writer per state folder, and any number of readers. Threads share it through `transaction`.

    Without `durable`, a power cut may lose the newest commits; replays, which can be run again, go faster so.
    """

    def __init__(self, state_dir: Path, *, read_only: bool = False, durable: bool = True) -> None:
        self.state_dir, self.read_only, self._durable = state_dir, read_only, durable
        self.path = state_dir / STORE_NAME
        self._turn = threading.RLock()
        self._parts: dict[str, Sequence[Step]] = {"notes": _NOTES}
        self._held, self._on_copy = ExitStack(), False
        self.connection = sqlite3.connect(":memory:")  # stands in until the file is open
        try:
            if read_only:
                self._open_to_read()
            else:
                self._held.enter_context(lock_folder(state_dir))
                self.repair()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._turn:
            self.connection.close()
        self._held.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Commits when the block ends, or undoes it on an error. A nested block is part of the outer one."""
        with self._turn, self._explained():
            if self.connection.in_transaction:
                yield self.connection
                return
            self.connection.execute("BEGIN")
            with self.connection:
                yield self.connection

    def declare(self, part: str, steps: Sequence[Step]) -> None:
        """Brings one part's tables up to date. `steps` holds one for each version: append, never edit.

        A writer first backs the store up as the earlier release left it. A reader upgrades a private copy.
        """
        self._parts[part] = steps
        with self.transaction() as db:
            row = db.execute("SELECT version FROM schema_versions WHERE part = ?", (part,)).fetchone()
        version = row[0] if row else 0
        if version > len(steps):
            raise StoreError(
                f"The store {self.path} was written by a newer Smogcast (its '{part}' tables have version {version}, "
                f"and this one knows {len(steps)}). Upgrade Smogcast, or choose another state_dir."
            )
        if version == len(steps):
            return
        with self._turn, self._explained(), self._upgrading(holds_data=version > 0), self.transaction() as db:
            for step in steps[version:]:
                if callable(step):
                    step(db)
                else:
                    _run_script(db, step)
            db.execute("REPLACE INTO schema_versions VALUES (?, ?)", (part, len(steps)))

    def notes(self, topic: str) -> "Notes":
        return Notes(self, topic)

    def check(self) -> None:
        """Reads the whole file, and raises DamagedStoreError if it is not sound."""
        with self.transaction() as db:
            (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise self._damaged(verdict.splitlines()[-1])

    def back_up(self, name: str = BACKUP_NAME) -> None:
        """Replaces the backup, but never by a damaged copy."""
        with self._turn, self._explained(), replacing(self.state_dir / name) as draft:
            self.check()
            self.copy_to(draft)

    def copy_to(self, path: Path) -> None:
        """Writes the store as one file that needs no log beside it. Within a transaction, as that sees it."""
        with self._turn, self._explained(), closing(sqlite3.connect(path)) as copy:
            copy.execute("PRAGMA journal_mode = OFF")
            self.connection.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")

    def repair(self) -> None:
        """Opens the file. A damaged one is kept aside, and the backup or an empty store takes its place."""
        backup = self.state_dir / BACKUP_NAME
        with self._turn, self._explained():
            self.connection.close()
            if not _sound(self.path):
                restore = _sound(backup)
                if self.path.exists():
                    cure = "restoring the last backup" if restore else "starting an empty one"
                    log.error("The store is damaged. Keeping it as %s, and %s.", self._put_aside(), cure)
                for suffix in ("-wal", "-shm"):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
                if restore:
                    with replacing(self.path) as draft:
                        shutil.copyfile(backup, draft)
            self.connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            self.connection.executescript(
                f"""PRAGMA journal_mode = WAL;
                PRAGMA synchronous = {"FULL" if self._durable else "OFF"};
                PRAGMA cache_size = -256; -- KiB: rows are read once a cycle, and the system keeps them too
                PRAGMA journal_size_limit = {8 * 2**20};
                CREATE TABLE IF NOT EXISTS schema_versions (part TEXT PRIMARY KEY, version INTEGER NOT NULL);"""
            )
            for part, steps in self._parts.items():
                self.declare(part, steps)

    @contextmanager
    def _upgrading(self, *, holds_data: bool) -> Iterator[None]:
        if not self.read_only:
            # Parts are upgraded one by one, and only the first finds the store as the earlier release left it.
            if holds_data and (notes := self.notes("store")).get("upgraded_to") != __version__:
                self.back_up(UPGRADE_BACKUP_NAME)
                notes["upgraded_to"] = __version__
                log.warning("Upgrading the store. To go back, use %s.", self.state_dir / UPGRADE_BACKUP_NAME)
            yield
            return
        if not self._on_copy:
            # A nameless database is a temporary file. A transaction may still be open on the original.
            copy = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            self._held.enter_context(closing(self.connection)).backup(copy)
            self.connection, self._on_copy = copy, True
        self.connection.execute("PRAGMA query_only = OFF")
        yield
        self.connection.execute("PRAGMA query_only = ON")

    def _open_to_read(self) -> None:
        with self._explained():
            if not self.path.exists():
                raise StoreError(f"There is no store in {self.state_dir}. Start `smogcast run`, or give --state-dir.")
            # With no daemon there is no log file, and a reader that may not write here cannot make one.
            at_rest = not Path(f"{self.path}-wal").exists() and not os.access(self.state_dir, os.W_OK)
            address = f"{self.path.resolve().as_uri()}?{'immutable=1' if at_rest else 'mode=ro'}"
            self.connection.close()
            self.connection = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
            if not _has_schema(self.connection):
                raise self._damaged("it is empty")

    def _put_aside(self) -> Path:
        aside = self.state_dir / f"store.damaged-{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}.sqlite"
        for suffix in ("-wal", ""):
            if (file := Path(f"{self.path}{suffix}")).exists():
                file.rename(f"{aside}{suffix}")
        return aside

    def _damaged(self, reason: str) -> DamagedStoreError:
        return DamagedStoreError(f"The store {self.path} is damaged: {reason}. `smogcast run` restores its backup.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise unusable_folder(self.state_dir, error) from error
        except sqlite3.DatabaseError as error:
            if _is_damage(error):
                raise self._damaged(str(error)) from error
            if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise unusable_folder(self.state_dir, error) from error
            raise


class Notes(MutableMapping[str, str]):
    """A small persistent mapping, apart for each topic."""

    def __init__(self, database: Database, topic: str) -> None:
        self._database, self._topic = database, topic

    def _run(self, statement: str, *values: str) -> list[str]:
        with self._database.transaction() as db:
            return [row[0] for row in db.execute(statement, (self._topic, *values))]

    def copy(self) -> dict[str, str]:
        with self._database.transaction() as db:
            return dict(db.execute("SELECT key, value FROM notes WHERE topic = ?", (self._topic,)))

    def __getitem__(self, key: str) -> str:
        for value in self._run("SELECT value FROM notes WHERE topic = ? AND key = ?", key):
            return value
        raise KeyError(key)

    def __setitem__(self, key: str, value: str) -> None:
        self._run("REPLACE INTO notes VALUES (?, ?, ?)", key, value)

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._run("DELETE FROM notes WHERE topic = ? AND key = ?", key)

    def __iter__(self) -> Iterator[str]:
        return iter(self._run("SELECT key FROM notes WHERE topic = ?"))

    def __len__(self) -> int:
        return sum(1 for _ in self)


@contextmanager
def lock_folder(state_dir: Path) -> Iterator[None]:
    """Holds the folder until the block ends, or the process does in any way."""
    try:
        state_dir.mkdir(parents=True, exist_ok=True)
        held = FileLock(state_dir / _LOCK_NAME, thread_local=False).acquire(timeout=0)
    except Timeout:
        raise StoreError(
            f"Another Smogcast is already running on {state_dir}. Stop it first, or choose another state_dir."
        ) from None
    except OSError as error:
        raise unusable_folder(state_dir, error) from error
    with held:
        yield


def unusable_folder(state_dir: Path, error: Exception) -> StoreError:
    reason = str(getattr(error, "strerror", None) or error).lower()
    return StoreError(
        f"Cannot use the state folder {state_dir}: {reason}. "
        "Check that the disk has free space and that this user may write there, or choose another state_dir."
    )


def _run_script(db: sqlite3.Connection, script: str) -> None:
    """Unlike `executescript`, this stays within the open transaction."""
    statement = ""
    for piece in script.split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""


def _sound(path: Path) -> bool:
    if not path.exists() or not path.stat().st_size:
        return False
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            return _has_schema(db) and db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except sqlite3.DatabaseError as error:
        if _is_damage(error):
            return False
        raise


def _has_schema(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'schema_versions'").fetchone() is not None


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE
