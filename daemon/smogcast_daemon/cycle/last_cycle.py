"""What the last cycle's summary was made of, in one file, so that the command line comes to the very same figures."""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from smogcast.core.points import Place, Station
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.past import Past
from smogcast.support.files import replacing

_FORECAST_ARRAYS = ("mean", "quantiles", "tier", "input_age", "copula")
_PAST_ARRAYS = ("air", "estimated", "modelled")


@dataclass(frozen=True)
class LastCycle:
    forecast: Forecast
    past: Past  # at the forecast's points
    weather_forecast: WeatherForecast


def save_last_cycle(path: Path, last: LastCycle) -> None:
    forecast, past = last.forecast, last.past
    labels = {
        "forecast": {name: getattr(forecast, name) for name in ("issued", "weather", "weather_reach", "model")},
        "points": [vars(point) for point in forecast.points],
        "past_first": past.first,
        "weather_kind": last.weather_forecast.kind,
    }
    arrays: dict[str, Any] = {name: getattr(forecast, name) for name in _FORECAST_ARRAYS}
    arrays |= {name: getattr(past, name) for name in _PAST_ARRAYS}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, labels=json.dumps(labels).encode(), weather=last.weather_forecast.values, **arrays)


def load_last_cycle(path: Path) -> LastCycle | None:
    """None if the file is absent or damaged. Nothing is lost then: the next cycle writes it anew."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            labels = json.loads(saved["labels"].item())
            points = tuple((Place if point["kind"] == "place" else Station)(**point) for point in labels["points"])
            return LastCycle(
                Forecast(points=points, **labels["forecast"], **{name: saved[name] for name in _FORECAST_ARRAYS}),
                Past(points, labels["past_first"], **{name: saved[name] for name in _PAST_ARRAYS}),
                WeatherForecast(labels["weather_kind"], saved["weather"]),
            )
    except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
        return None
