"""The one screen, for serving, backtests, scores and training."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from smogcast.core.history import History
from smogcast.core.hours import DAY, Hour
from smogcast.core.quantities import POLLUTANTS, Bools, Floats, Ints
from smogcast.quality.extremes import strays, unwitnessed
from smogcast.quality.instruments import instrument_faults
from smogcast.quality.limits import CONTEXT_HOURS, LIMITS
from smogcast.quality.neighbours import Neighbours
from smogcast.quality.screened import REASONS, Reason, Screened

__all__ = ["CONTEXT_HOURS", "screen"]

# Years are screened in pieces, which bounds the memory.
_BLOCK_HOURS = 120 * DAY
# A feed is often an hour or two behind, so the hour after a reading this new may still come.
_AWAITED_HOURS = 3


def screen(history: History) -> Screened:
    """Judges each reading from what was known at its hour. Give it the whole network: neighbours are witnesses.

    The one exception is an extreme that the next hour confirms: it is believed, and marked `confirmed_later`.
    """
    air, neighbours = history.air, Neighbours(history.stations)
    reasons, later = np.zeros(air.shape, np.uint8), np.zeros(air.shape, np.bool_)
    for start in range(0, len(air) if history.stations else 0, _BLOCK_HOURS):
        lead_in, block = min(start, CONTEXT_HOURS), slice(start, start + _BLOCK_HOURS)
        piece = air[start - lead_in : block.stop + _AWAITED_HOURS]
        verdicts = _judge(piece, history.first + start - lead_in, neighbours)
        reasons[block], later[block] = (found[lead_in : lead_in + _BLOCK_HOURS] for found in verdicts)
    believed = air.copy()
    believed[reasons > 0] = np.nan
    return Screened(replace(history, air=believed, confirmed_later=later), reasons, air[reasons > 0])


def _judge(air: Floats, first: Hour, neighbours: Neighbours) -> tuple[NDArray[np.uint8], Bools]:
    reasons, later = np.zeros(air.shape, np.uint8), np.zeros(air.shape, np.bool_)
    grids = {name: air[..., layer].copy() for layer, name in enumerate(POLLUTANTS)}

    def set_aside(name: str, reason: Reason, cells: tuple[Ints, Ints]) -> None:
        reasons[..., POLLUTANTS.index(name)][cells] = 1 + REASONS.index(reason)
        grids[name][cells] = np.nan

    for name, grid in grids.items():
        low, high = LIMITS[name].possible
        set_aside(name, "impossible", np.divmod(np.flatnonzero((grid < low) | (grid > high)), grid.shape[1]))
        for reason, cells in list(instrument_faults(grid, LIMITS[name], neighbours)):
            set_aside(name, reason, cells)
        if LIMITS[name].regional:
            set_aside(name, "lone", strays(grid, neighbours))

    # No grid changes here: what the next hour says of one reading must not decide on another.
    for layer, (name, grid) in enumerate(grids.items()):
        limits = LIMITS[name]
        found = unwitnessed(grid, grids[limits.sister] if limits.sister else None, first, limits, neighbours)
        where = found.rows, found.stations, layer
        unanswered = (found.rows + 1 == len(air)) | np.isnan(air[(found.rows + 1) % len(air), found.stations, layer])
        awaited = unanswered & (found.rows >= len(air) - _AWAITED_HOURS)
        code = 1 + np.where(awaited, REASONS.index("unconfirmed"), REASONS.index("lone"))
        reasons[where], later[where] = np.where(found.confirmed_later, 0, code), found.confirmed_later
    return reasons, later
