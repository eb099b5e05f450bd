"""The real cycle in this process, on a simulated clock, before a history that a test may change."""

from contextlib import contextmanager
from datetime import timedelta

import pandas as pd

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, end_of, parse_hour
from smogcast_daemon.cycle.cycle import Cycle
from smogcast_daemon.cycle.state_folder import claimed
from smogcast_daemon.modes.archive_source import ArchiveSource
from smogcast_daemon.settings.loading import Settings
from smogcast_daemon.web.metrics import Metrics
from tests.support.daemon_process import samples

NOW = parse_hour("2023-09-08T12:00Z")
CODES = ("NL90002", "NL90001")


def moment(hour):
    return end_of(hour) + timedelta(minutes=40)


def past_and_future(hour=NOW, stations=4, **options):
    return simulated_history(hour - 10 * DAY, hour + 4 * DAY, stations, **options)


@contextmanager
def cycling(state_dir, source, mode="replay", **settings):
    """`source` is a History or a Source."""
    if hasattr(source, "between"):
        source = ArchiveSource(source.between, "perfect")
    with claimed(state_dir, mode) as store:
        yield Cycle(
            Settings(**{"stations": CODES, "state_dir": state_dir} | settings), mode, store, source, moment(NOW)
        )


def latest(state_dir):
    return pd.read_csv(state_dir / "forecasts" / "latest.csv")


def metrics_of(snapshot):
    return samples(b"".join(map(bytes, Metrics(lambda: snapshot).parts())).decode())
