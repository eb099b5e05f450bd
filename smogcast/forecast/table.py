"""The forecast table, the same from the daemon, replays, backtests and the Python API. Columns may be added."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from smogcast.core.hours import iso
from smogcast.core.quantities import DECILES, POLLUTANTS, QUANTILE_LEVELS, Ints
from smogcast.forecast.forecast import Forecast

QUANTILE_COLUMNS = tuple(f"p{round(100 * level)}" for level in QUANTILE_LEVELS)
_CENTRAL = ("mean", *QUANTILE_COLUMNS[DECILES])
_TAILS = tuple(name for name in QUANTILE_COLUMNS if name not in _CENTRAL)
_KEYS = ("issued_at", "station", "pollutant", "valid_at", "lead_hours")
_LABELS = ("tier", "weather", "input_age_hours", "model")
COLUMNS = (*_KEYS, *_CENTRAL, *_LABELS, *_TAILS)
HEADER = ",".join(COLUMNS) + "\n"
VALUE_COLUMNS = _CENTRAL + _TAILS
_VALUE_ORDER = [("mean", *QUANTILE_COLUMNS).index(name) for name in VALUE_COLUMNS]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# In µg/m³, four times what any pollutant can reach.
_CEILING = 10_000
_SERIES_AT_ONCE = 32


def forecast_csv(forecast: Forecast, header: bool = True) -> str:
    return (HEADER if header else "") + b"".join(forecast_rows(forecast)).decode()


def forecast_rows(forecast: Forecast) -> Iterator[bytes]:
    """The CSV without its header, in pieces.

    Rows are laid out as a grid of bytes, padded with zeros that are then dropped. Formatting the two million numbers
    of a large installation one by one would take most of a cycle.
    """
    issued, hours = iso(forecast.issued), forecast.valid_hours.tolist()
    leads = _grid(f",{iso(hour)},{lead}" for lead, hour in enumerate(hours, 1))
    starts = [csv_cells([issued, point.code]) for point in forecast.points]
    model, weather = csv_cells([forecast.model]), _grid(forecast.weather_by_lead)
    units, decimals = _digits()
    published = np.argwhere(forecast.published)
    for start in range(0, len(published), _SERIES_AT_ONCE):
        point, layer = published[start : start + _SERIES_AT_ONCE].T
        keys = _grid(f"{starts[n]},{POLLUTANTS[m]}" for n, m in zip(point, layer, strict=True))
        tiers = _grid(f",{tier}," for tier in forecast.tier[point, layer].tolist())
        ages = _grid(f",{age},{model}" for age in forecast.input_age[point, layer].tolist())
        whole, part = np.divmod(in_hundredths(forecast, point, layer), 100)
        cells = units.take(whole) | decimals.take(part)
        central, tails = np.split(cells.view(np.uint8), [len(_CENTRAL) * cells.itemsize], axis=-1)
        columns = (keys[:, None], leads, central, tiers[:, None], weather, ages[:, None], tails, _grid("\n"))
        rows = np.concatenate([np.broadcast_to(c, (*cells.shape[:2], c.shape[-1])) for c in columns], axis=-1)
        yield rows.tobytes().translate(None, b"\0")


def spreadsheet_text(text: str) -> str:
    """Text for a CSV cell, which a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def csv_cells(texts: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(spreadsheet_text, texts))
    return line.getvalue().removesuffix("\r\n")


def _grid(texts: Iterable[str]) -> NDArray[np.uint8]:
    """(text, byte)"""
    return np.array([text.encode() for text in texts], np.bytes_)[:, None].view(np.uint8)


@cache
def _digits() -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Two halves that add up to the eight bytes of a cell: ',1234' and '.56'."""
    units = np.array([b",%d" % n for n in range(_CEILING)], "S8")
    decimals = np.array([b"\0\0\0\0\0.%02d" % n for n in range(100)], "S8")
    return units.view(np.uint64), decimals.view(np.uint64)


def in_hundredths(forecast: Forecast, point: Ints, layer: Ints) -> NDArray[np.int32]:
    """(series, lead, VALUE_COLUMNS)"""
    values = np.concatenate([forecast.mean[point, layer, :, None], forecast.quantiles[point, layer]], axis=-1)
    exact = np.multiply(values.take(_VALUE_ORDER, axis=-1), 100, dtype=np.float64)
    return np.asarray(np.rint(exact).clip(0, 100 * _CEILING - 1), np.int32)
