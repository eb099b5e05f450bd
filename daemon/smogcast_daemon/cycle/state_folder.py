"""The care of a state folder: whose it is, what is forgotten, and the daily backup."""

import logging
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from smogcast.core.hours import DAY, Hour
from smogcast.store import BACKUP_NAME, STORE_NAME, Mode, Store
from smogcast.store.database import lock_folder
from smogcast.support.errors import InputError
from smogcast_daemon.alerts.alerts_csv import HISTORY_PATTERNS
from smogcast_daemon.cycle.forecast_files import ForecastFiles
from smogcast_daemon.scorecard.keeper import Scorekeeper
from smogcast_daemon.settings.loading import Retention

METRICS_NAME = "metrics.prom"
# Unless `forecast_days` is set. Thirty days of the whole network and 350 places would take 5 GiB.
DEFAULT_FORECAST_BYTES = 250 * 2**20
_FORECAST_FILES = ("????-??-??T??00Z.csv", "latest.csv", "latest-72h.csv", "days.csv", "last-cycle.npz", "CREDITS.txt")
# All that a replay or the demo writes. Whatever else lies in its folder is the user's.
_RESULTS = (
    STORE_NAME,
    METRICS_NAME,
    "messages.jsonl",
    *HISTORY_PATTERNS,
    *(f"forecasts/{name}" for name in _FORECAST_FILES),
)
_OWNERS = {"live": "a live daemon", "replay": "a replay", "demo": "the demo"}

log = logging.getLogger(__name__)


@contextmanager
def claimed(state_dir: Path, mode: Mode) -> Iterator[Store]:
    """The folder's store, locked. Replayed or simulated data never mix with live data, nor the other way round."""
    with Store(state_dir, durable=mode == "live") as store:
        owner = store.run_state().mode or mode
        if owner != mode:
            raise InputError(
                f"{state_dir} holds the state of {_OWNERS[owner]}, which {_OWNERS[mode]} would spoil. "
                "Give another folder with --state-dir."
            )
        store.update_run_state(mode=mode)
        # Drafts that a killed process left behind.
        for pattern in (".store.*.part*", ".alerts.csv.*.part", "forecasts/.*.part"):
            for draft in state_dir.glob(pattern):
                draft.unlink()
        yield store


def start_afresh(state_dir: Path, mode: Mode, first: Hour) -> None:
    """Sets an earlier run aside if it went past hour `first`, since it would carry knowledge of the future."""
    with claimed(state_dir, mode) as store:
        reached = store.run_state().reached
    if reached is None or reached <= first:
        return
    aside = state_dir / f"previous-{mode}"
    with lock_folder(state_dir):
        for result in _results_in(aside):
            result.unlink()
        (aside / "forecasts").mkdir(parents=True, exist_ok=True)
        # The store goes last: as long as it is here, the next run starts afresh too.
        for result in reversed(_results_in(state_dir)):
            shutil.move(result, aside / result.relative_to(state_dir))
    log.warning("Starting afresh. The results of the earlier %s are now in %s.", mode, aside)


def tidy(
    retention: Retention, store: Store, files: ForecastFiles, scores: Scorekeeper, hour: Hour, *, back_up: bool
) -> None:
    span = store.span()
    # A clock that is years ahead must not erase the past.
    newest = min(hour, span[1]) if span else 0
    most_bytes = math.inf if "forecast_days" in retention.model_fields_set else DEFAULT_FORECAST_BYTES
    files.forget_before(newest - retention.forecast_days * DAY, most_bytes)
    for keeper in (store, scores):
        keeper.forget_before(newest - retention.history_days * DAY)
    recent = abs(hour - (store.run_state().backed_up or 0)) < DAY and (store.state_dir / BACKUP_NAME).exists()
    if back_up and span and not recent:
        store.back_up()
        store.update_run_state(backed_up=hour)


def _results_in(folder: Path) -> list[Path]:
    return [file for pattern in _RESULTS for file in folder.glob(pattern)]
