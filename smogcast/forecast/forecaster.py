"""From a history and a model to labelled forecasts."""

import time
from collections.abc import Sequence

import numpy as np

from smogcast.core.history import History
from smogcast.core.hours import DAY, REACH_HOURS, Hour, iso
from smogcast.core.points import Place, Point
from smogcast.core.quantiles import fine_within_coarse
from smogcast.core.quantities import POLLUTANTS, QUANTILE_LEVELS, Bools, Ints, missing
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.forecast.baseline import BASELINE_COPULA, baseline
from smogcast.forecast.forecast import Forecast
from smogcast.inputs.layout import FULL_LAYOUT
from smogcast.inputs.windows import LEVELS, RETIRED_AFTER_HOURS, WindowBuilder, Withheld
from smogcast.model.contract import regime_of
from smogcast.model.runner import Model
from smogcast.support.errors import NoDataError

SILENT_AFTER_HOURS = 6


class Forecaster:
    """Issues forecasts at any hour from `first` to `last`. Without a model, it issues the baseline.

    `history` is screened, and reaches HISTORY_HOURS back from `first`. What it holds after an issue hour is not read.
    """

    def __init__(self, model: Model | None, history: History, first: Hour, last: Hour) -> None:
        self.model, self.history = model, history
        self.inference_seconds = 0.0  # of the latest forecast
        self._windows = WindowBuilder(history, first, last, model.contract.layout if model else FULL_LAYOUT)
        self._origin = first - RETIRED_AFTER_HOURS - 1
        known = np.isfinite(history.between(self._origin, last).air)
        rows = np.arange(len(known), dtype=np.int32)[:, None, None]
        self._newest_row = np.maximum.accumulate(np.where(known, rows, -1), axis=0)

    def issue(
        self,
        issued: Hour,
        targets: Sequence[str | Place],
        weather: WeatherForecast,
        withheld: Withheld | None = None,
        hours: int = REACH_HOURS,
    ) -> Forecast:
        """`targets` are station codes and places. Raises NoDataError when the whole network is silent for a day."""
        network_age = self._input_age(issued, withheld)
        if not (network_age < DAY).any():
            raise NoDataError(f"No station has a usable measurement in the 24 hours up to {iso(issued)}.")
        positions = iter(self.history.positions([target for target in targets if isinstance(target, str)]))
        points = tuple(self.history.stations[next(positions)] if isinstance(one, str) else one for one in targets)
        regime, reach = regime_of(weather.kind), min(self._windows.layout.reach, hours)
        window = self._windows.for_points(issued, points, weather.values, regime == "noisy", withheld)
        window = window._replace(leads=window.leads[:reach])
        age = network_age[window.targets[0]]
        has_instrument = (age < RETIRED_AFTER_HOURS) & np.array([isinstance(one, str) for one in targets], bool)[
            :, None
        ]

        mean, quantiles = missing(*age.shape, reach), missing(*age.shape, reach, len(QUANTILE_LEVELS))
        by_model = np.zeros(age.shape, np.bool_)
        if self.model and points:
            has_level = has_instrument & np.isfinite(window.levels[0, window.targets[0], :, LEVELS.index("month")])
            started = time.perf_counter()
            mean, quantiles = self.model.predict(window, regime, estimated=~has_level)
            self.inference_seconds = time.perf_counter() - started
            by_model = _covered(self.model, points, has_instrument) & np.isfinite(mean + quantiles[..., -1]).all(
                axis=-1
            )
        if (by_baseline := has_instrument & ~by_model).any():
            mean[by_baseline], quantiles[by_baseline] = (values[by_baseline] for values in baseline(window, reach))

        absent = ~(by_model | by_baseline) | np.isnan(mean).any(axis=-1)
        mean[absent], quantiles[absent] = np.nan, np.nan
        tiers = {
            "": absent,
            "baseline": by_baseline,
            "estimated": ~has_instrument,
            "neighbours": age > SILENT_AFTER_HOURS,
        }
        return Forecast(
            issued=issued,
            points=points,
            mean=fine_within_coarse(mean),
            quantiles=fine_within_coarse(quantiles),
            tier=np.select(list(tiers.values()), list(tiers), "model"),
            input_age=np.where(has_instrument, age, _age_of_estimates(network_age)),
            weather=weather.kind if self.model else "none",
            model=self.model.name if self.model else "baseline",
            copula=self.model.copulas[regime] if self.model else BASELINE_COPULA,
            weather_reach=weather.reach,
        )

    def _input_age(self, issued: Hour, withheld: Withheld | None) -> Ints:
        row = issued - self._origin
        withheld = withheld or Withheld.nothing(1, len(self.history.stations))
        hidden = np.maximum(withheld.newest, self.history.waiting(np.array([issued])))
        age = row - np.take_along_axis(self._newest_row, row - hidden, axis=0)[0].astype(np.int64)
        return np.where(withheld.reach[0] > 0, age, RETIRED_AFTER_HOURS)


def _age_of_estimates(network_age: Ints) -> Ints:
    """By pollutant, that of the network's newest reading; of any pollutant, where nothing measures this one."""
    newest = network_age.min(axis=0)
    return np.asarray(np.where(newest < RETIRED_AFTER_HOURS, newest, newest.min()))


def _covered(model: Model, points: Sequence[Point], has_instrument: Bools) -> Bools:
    contract = model.contract
    listed = np.array(
        [[contract.covers_stations is None or point.code in contract.covers_stations] for point in points]
    )
    can_estimate = np.array([[contract.estimates and point.latitude is not None] for point in points])
    return np.asarray(listed & np.isin(POLLUTANTS, contract.covers_pollutants) & (has_instrument | can_estimate))
