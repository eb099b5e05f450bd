"""The Python API: load an archive and a model, and get measurements, forecasts and scores as DataFrames."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from functools import cache
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from smogcast.archives.loading import weather_forecasts_for
from smogcast.archives.place_list import read_places
from smogcast.core.history import History
from smogcast.core.hours import DAY, REACH_HOURS, Hour, end_of, iso, parse_hour, parse_period
from smogcast.core.places import distinct_places, find_place, find_places
from smogcast.core.points import WEATHER_SITES, Place
from smogcast.core.quantiles import PATH_COUNT
from smogcast.core.quantities import POLLUTANTS, WEATHER, Floats
from smogcast.core.weather_forecast import WeatherKind
from smogcast.evaluation.backtest import Backtest, archive_for
from smogcast.evaluation.summary import cautions
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.frames import days_frame, forecast_frame
from smogcast.forecast.past import Past, joined_past
from smogcast.forecast.rounding import hundredths, percent
from smogcast.forecast.summary import summarise
from smogcast.inputs.windows import HISTORY_HOURS
from smogcast.model.runner import SHIPPED_MODEL, Model
from smogcast.rules.probability import probabilities
from smogcast.rules.rule_set import rules_named
from smogcast.support.errors import InputError, NoDataError

# ISO 8601 text, a date or a datetime; in UTC unless it says otherwise.
Time: TypeAlias = str | date | np.datetime64
PathName: TypeAlias = str | PathLike[str]
Codes: TypeAlias = str | Iterable[str] | None
# A town, a postcode, 'municipality X', 'province X', or a latitude and longitude.
Where: TypeAlias = str | int | tuple[float, float]
Places: TypeAlias = Where | Iterable[Where] | Mapping[str, Where] | PathLike[str] | None

_MOST_PATH_POINTS = 400  # 6 million rows


def load_model(path: PathName = SHIPPED_MODEL) -> Model:
    """The shipped model, or a file written by `smogcast train`."""
    return Model(_path(path))


def load_archive(folders: PathName | Iterable[PathName], start: Time, end: Time) -> "Archive":
    """The RIVM and KNMI files in one or more folders, from `start` to `end`. A date as `end` means all of that day."""
    first, last = parse_period(str(start), str(end))
    paths = [_path(folder) for folder in _listed(folders)]
    return Archive(archive_for(paths, first, last), first, last, paths)


@dataclass(frozen=True, eq=False, repr=False)
class Archive:
    """One period of history. It also holds the weeks before it, which forecasts look back on, and the days after."""

    _history: History
    _first: Hour
    _last: Hour
    _folders: list[Path]

    def __repr__(self) -> str:
        return f"<Archive of {len(self._history.stations)} stations, {iso(self._first)} to {iso(self._last)}>"

    def stations(self) -> pd.DataFrame:
        """Name, latitude, longitude and kind, by station code."""
        return pd.DataFrame(map(asdict, self._history.stations)).set_index("code").rename_axis("station")

    def measurements(self, stations: Codes = None) -> pd.DataFrame:
        """Columns station, pollutant, valid_at and measured (µg/m³): it merges with a forecast."""
        history = self._history.select(_codes(stations, self._history) or self._history.codes).between(
            self._first, self._last
        )
        station, pollutant, row = np.nonzero(~np.isnan(np.moveaxis(history.air, 0, -1)))
        columns = {
            "station": pd.Index(history.codes)[station],
            "pollutant": pd.Index(POLLUTANTS)[pollutant],
            "valid_at": self._times()[row],
            "measured": _decimals(history.air[row, station, pollutant]),
        }
        return pd.DataFrame(columns)

    def weather(self) -> pd.DataFrame:
        """Columns valid_at, site (KNMI's number) and one for each variable."""
        values = _decimals(self._history.between(self._first, self._last).weather).reshape(-1, len(WEATHER))
        index = pd.MultiIndex.from_product([self._times(), list(WEATHER_SITES)], names=["valid_at", "site"])
        return pd.DataFrame(values, index, list(WEATHER)).dropna(how="all").reset_index()

    def forecast(
        self,
        at: Time,
        stations: Codes = None,
        *,
        places: Places = None,
        hours: int = DAY,
        model: Model | None = None,
        weather: WeatherKind = "none",
    ) -> pd.DataFrame:
        """The forecast issued at a full hour of the period, with the columns of the forecast CSV."""
        return forecast_frame(self._issue(at, stations, places, _hours(hours), model, weather)[0])

    def days(
        self,
        at: Time,
        stations: Codes = None,
        *,
        places: Places = None,
        model: Model | None = None,
        weather: WeatherKind = "none",
    ) -> pd.DataFrame:
        """That forecast's today, tomorrow and day after, with the columns of days.csv."""
        forecast, backtest = self._issue(at, stations, places, None, model, weather)
        history, past = _before(forecast, backtest)
        return days_frame(summarise(forecast, past, history, backtest.weather_forecast(forecast.issued)))

    def chances(
        self,
        at: Time,
        stations: Codes = None,
        *,
        places: Places = None,
        rules: PathName = "dutch",
        model: Model | None = None,
        weather: WeatherKind = "none",
    ) -> pd.DataFrame:
        """The chance that each rule is met in the next 24 hours. `rules` is presets joined by commas, or settings."""
        chosen = rules_named(str(rules))
        forecast, backtest = self._issue(at, stations, places, DAY, model, weather)
        chances = probabilities(chosen, forecast, _before(forecast, backtest)[1])
        rows = [
            (point.code, rule.name, rule.pollutant, rule.level, rule.severity, percent(chance) / 100)
            for point, by_rule in zip(forecast.points, chances.T, strict=True)
            for rule, chance in zip(chosen, by_rule, strict=True)
            if not np.isnan(chance)
        ]
        return pd.DataFrame(rows, columns=["station", "rule", "pollutant", "level", "severity", "probability"])

    def paths(
        self,
        at: Time,
        stations: Codes = None,
        *,
        places: Places = None,
        hours: int = DAY,
        model: Model | None = None,
        weather: WeatherKind = "none",
    ) -> pd.DataFrame:
        """Equally likely courses of the air: columns station, path, valid_at and one for each pollutant."""
        forecast = self._issue(at, stations, places, _hours(hours), model, weather)[0]
        if len(forecast.points) > _MOST_PATH_POINTS:
            raise InputError(f"Paths come for {_MOST_PATH_POINTS} points at most. Ask for them in parts.")
        times = pd.date_range(end_of(forecast.issued + 1), periods=forecast.reach, freq="h")
        axes: list[Any] = [[point.code for point in forecast.points], list(range(PATH_COUNT)), list(times)]
        index: pd.MultiIndex = pd.MultiIndex.from_product(axes, names=["station", "path", "valid_at"])
        return pd.DataFrame(
            {name: hundredths(forecast.paths(name)).ravel() for name in POLLUTANTS}, index
        ).reset_index()

    def scores(
        self,
        stations: Codes = None,
        *,
        model: Model | None = None,
        weather: WeatherKind = "none",
        every: int = 1,
        by: Literal["lead", "station", "season"] | None = None,
    ) -> pd.DataFrame:
        """A backtest's scores, with a forecast each `every` hours. Warns if the model has seen the period."""
        if not isinstance(every, int) or every < 1 or by not in (None, "lead", "station", "season"):
            raise InputError("`every` must be a whole number of hours, and `by` one of 'lead', 'station' and 'season'.")
        backtest = self._backtest(self._first, self._last, stations, model, weather)
        result = backtest.score(every)
        for caution in cautions(backtest, result):
            warnings.warn(caution, stacklevel=2)
        return result.hourly.table(by)

    def _issue(
        self, at: Time, stations: Codes, places: Places, hours: int | None, model: Model | None, weather: WeatherKind
    ) -> tuple[Forecast, Backtest]:
        issued = parse_hour(str(at))
        if not self._first <= issued <= self._last:
            raise InputError(f"{iso(issued)} is outside {self}. Load a period that includes it.")
        backtest = self._backtest(issued, issued, stations, model, weather, hours, _places(places))
        forecast = backtest.forecast(issued)
        if forecast is None:
            raise NoDataError(f"These stations have no recent measurements at {iso(issued)}. Choose another hour.")
        return forecast, backtest

    def _backtest(
        self,
        first: Hour,
        last: Hour,
        stations: Codes,
        model: Model | None,
        weather: WeatherKind,
        hours: int | None = DAY,
        places: Sequence[Place] = (),
    ) -> Backtest:
        """Without `hours`, as far as the model reaches."""
        if weather not in get_args(WeatherKind):
            raise InputError(f"There is no weather '{weather}'. Choose from {', '.join(get_args(WeatherKind))}.")
        if not isinstance(model, Model | None):
            raise InputError("`model` is not a loaded model. Give the result of smogcast.load_model(path).")
        forecasts = weather_forecasts_for(weather, self._folders, first, last)
        model = model or _shipped_model()
        codes, hours = _codes(stations, self._history), hours or model.reach
        return Backtest(
            model, self._history, first, last, codes, weather, hours=hours, places=places, weather_forecasts=forecasts
        )

    def _times(self) -> pd.DatetimeIndex:
        return pd.date_range(end_of(self._first), end_of(self._last), freq="h")


@cache
def _shipped_model() -> Model:
    return load_model()


def _before(forecast: Forecast, backtest: Backtest) -> tuple[History, Past]:
    history = backtest.history.known_at(forecast.issued, HISTORY_HOURS)
    return history, joined_past(history, forecast.points, forecast.issued, estimate=forecast.estimate_now)


def _path(name: object) -> Path:
    if not isinstance(name, str | PathLike):
        raise InputError(f"A value of type {type(name).__name__} is no path. Give the name of a file or a folder.")
    return Path(name).expanduser()


def _hours(hours: object) -> int:
    if not isinstance(hours, int | np.integer) or not 1 <= hours <= REACH_HOURS:
        raise InputError(f"`hours` must be a whole number from 1 to {REACH_HOURS}.")
    return int(hours)


def _codes(stations: object, history: History) -> list[str] | None:
    if stations is None:
        return None
    if isinstance(stations, str) and stations.strip().lower() == "all":
        return history.codes
    listed = stations.split(",") if isinstance(stations, str) else _listed(stations)
    if not all(isinstance(code, str) for code in listed):
        raise InputError("`stations` takes codes such as 'NL10643'. Give towns and coordinates as `places`.")
    return list(dict.fromkeys(code.strip().upper() for code in listed))


def _places(places: object) -> tuple[Place, ...]:
    if isinstance(places, Mapping):
        return distinct_places(find_place(_where(where), str(name)) for name, where in places.items())
    if isinstance(places, PathLike):
        return read_places(_path(places))
    listed = [] if places is None else _listed(places)
    if all(isinstance(number, Real) for number in listed) and any(isinstance(number, float) for number in listed):
        listed = [listed]  # one pair of coordinates, and no list of postcodes
    return distinct_places(place for where in listed for place in find_places(_where(where)))


def _where(where: object) -> str:
    parts = _listed(where)
    if len(parts) == 1 and isinstance(parts[0], str | Integral):
        return str(parts[0])
    if len(parts) == 2 and all(isinstance(part, Real) for part in parts):
        return "{},{}".format(*parts)
    raise InputError("`places` takes towns, postcodes and (latitude, longitude) pairs, or a dict of them by name.")


def _listed(value: object) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def _decimals(values: Floats) -> np.ndarray:
    """So that float32's 13.399999 is the file's 13.4 again."""
    return values.astype(np.float64).round(3)
