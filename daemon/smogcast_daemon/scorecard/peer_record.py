"""What CAMS and RIVM said, and when. A forecast of ours meets the newest of theirs that was in by its issue hour."""

from collections.abc import Iterable

import numpy as np

from smogcast.core.hours import DAY, REACH_HOURS, Hour
from smogcast.core.quantities import POLLUTANTS, Floats, missing
from smogcast.core.tables import AirTable, air_grid
from smogcast.feeds.settings import Peer
from smogcast_daemon.scorecard.record import Entry, Kind, Names, Record, Sheet, joined

_MOST_HOURS_AHEAD = 5 * DAY
_STEP = 0.1  # µg/m³


def keep(record: Record, peer: Peer, fetched: Hour, table: AirTable) -> None:
    """CAMS renews its forecast once a day, so only the hours that changed take room."""
    stations = tuple(sorted(set(table["station"])))
    said = air_grid(table, stations, fetched + 1, fetched + _MOST_HOURS_AHEAD)
    for ahead in (np.flatnonzero(np.isfinite(said).any(axis=(1, 2))) + 1).tolist():
        entries = list(record.entries(Kind(peer), fetched + ahead, fetched + ahead))
        codes = joined(stations, *(entry.sheet.names for entry in entries))
        held, new = _newest(entries, codes, ahead), Sheet(stations, said[ahead - 1]).on(codes)
        if (np.isfinite(new) & ~(np.abs(new - held) < 0.6 * _STEP)).any():
            sheet = Sheet(codes, np.where(np.isnan(new), held, new))
            record.put(Kind(peer), fetched + ahead, sheet, ahead, step=_STEP)


def as_known_at(record: Record, peer: Peer, issued: Hour, codes: Names, reach: int) -> Floats:
    """(station, pollutant, lead), to go with a forecast of hour `issued`."""
    leads = range(1, reach + 1)
    return np.stack([_newest(record.entries(Kind(peer), issued + n, issued + n), codes, n) for n in leads], axis=-1)


def aimed_at(record: Record, peer: Peer, valid: Hour, codes: Names) -> Floats | None:
    """(station, pollutant, lead), to go with all our forecasts for hour `valid`. None if the peer had none."""
    entries = list(record.entries(Kind(peer), valid, valid))
    said = missing(len(codes), len(POLLUTANTS), REACH_HOURS)
    for entry in reversed(entries):
        said[..., : entry.part] = entry.sheet.on(codes)[..., None]
    return said if entries else None


def _newest(entries: Iterable[Entry], codes: Names, lead: int) -> Floats:
    """Of one valid hour's entries, the last that was fetched at least `lead` hours ahead."""
    known = (entry.sheet.on(codes) for entry in entries if entry.part >= lead)
    return next(known, missing(len(codes), len(POLLUTANTS)))
