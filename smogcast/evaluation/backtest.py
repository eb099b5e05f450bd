"""Issues the forecasts of a backtest, with what was known at each hour."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from smogcast.archives.loading import load_archive
from smogcast.core.history import History
from smogcast.core.hours import DAY, REACH_HOURS, Hour, iso
from smogcast.core.points import Place
from smogcast.core.weather_forecast import WeatherForecast, WeatherKind
from smogcast.evaluation.day_forecast import DayForecast, is_midnight
from smogcast.evaluation.hourly_scores import HourlyScores, peak_levels
from smogcast.evaluation.maximum_scores import MIN_GAP_HOURS, MaximumScores
from smogcast.evaluation.rule_scores import RuleScorer
from smogcast.forecast.forecast import Forecast
from smogcast.forecast.forecaster import Forecaster
from smogcast.inputs.weather_ahead import weather_ahead
from smogcast.inputs.windows import HISTORY_HOURS, Withheld
from smogcast.model.runner import Model, was_fitted_on
from smogcast.quality.screen import screen
from smogcast.rules.rule import Rule
from smogcast.support.errors import ArchiveError, InputError, NoDataError

# A forecaster's running sums are several times the size of its history, so long periods get one after another.
_BLOCK_HOURS = 120 * DAY


def archive_for(folders: Sequence[Path], first: Hour, last: Hour) -> History:
    """What the forecasts from `first` to `last` look back on, and the hours that they forecast."""
    return load_archive(folders, first - HISTORY_HOURS, last + REACH_HOURS + 1)


@dataclass
class Result:
    hourly: HourlyScores
    maxima: MaximumScores
    rules: RuleScorer
    every: int
    issued: int = 0  # how many hours had a forecast
    skipped: int = 0  # how many had none, for lack of measurements
    without_weather: int = 0  # how many of the forecasts had no weather for the hours ahead
    tiers: Counter[str] = field(default_factory=Counter)  # how many series were forecast in each

    def absorb(self, other: Self) -> None:
        self.hourly.absorb(other.hourly)
        self.maxima.absorb(other.maxima)
        self.rules.absorb(other.rules)
        self.issued += other.issued
        self.skipped += other.skipped
        self.without_weather += other.without_weather
        self.tiers += other.tiers


class Backtest:
    """Forecasts `hours` ahead for `codes` and `places` (default: every station). All stations serve as neighbours.

    `history` is as the provider gave it. It is screened here, for the inputs and the truth alike.

    `weather_forecasts` are those of `forecast` weather, by issue hour.
    `error_size` scales the errors of `noisy` weather. `withheld` hides measurements from the model and from
    persistence alike: one scenario for all hours, or a function of the issue hour, over all of `history`'s stations.
    """

    def __init__(
        self,
        model: Model | None,
        history: History,
        first: Hour,
        last: Hour,
        codes: Sequence[str] | None = None,
        weather: WeatherKind = "none",
        error_size: float = 1.0,
        withheld: Withheld | Callable[[Hour], Withheld] | None = None,
        hours: int = DAY,
        places: Sequence[Place] = (),
        weather_forecasts: Mapping[Hour, WeatherForecast] = {},
    ) -> None:
        self.model, self.first, self.last, self.weather = model, first, last, weather
        self.hours, self.places, self._weather_forecasts = hours, places, weather_forecasts
        # One hour more, which may confirm the last one.
        history = screen(history.between(first - HISTORY_HOURS, last + REACH_HOURS + 1)).believed
        self.history, self._error_size, self._withheld = history, error_size, withheld
        self.measured = history.select(codes or ([] if places else history.codes))
        self._block: tuple[int, Forecaster] | None = None
        if shared := set(self.measured.codes) & {place.code for place in places}:
            raise InputError(f"{min(shared)} is both one of the stations and a place's name. Rename the place.")
        if weather in ("perfect", "noisy") and np.isnan(history.between(first + 1, last + hours).weather).all():
            raise ArchiveError(
                f"The archive has no KNMI weather from {iso(first)} to {iso(last)}. Add it, or use --weather none."
            )

    @property
    def overlaps_training(self) -> bool:
        return was_fitted_on(self.model, self.first + 1, self.last + self.hours)

    def forecast(self, issued: Hour) -> Forecast | None:
        """For the stations and then the places. None when none of them can have one."""
        forecast = self._issue(issued)
        return forecast and forecast.until(self.hours)

    def weather_forecast(self, issued: Hour) -> WeatherForecast:
        return weather_ahead(self.weather, self.history, issued, self._error_size, self._weather_forecasts)

    def _issue(self, issued: Hour) -> Forecast | None:
        """With at least a day's leads, which rules and the report need."""
        block = (issued - self.first) // _BLOCK_HOURS
        if self._block is None or self._block[0] != block:
            start = self.first + block * _BLOCK_HOURS
            end = min(start + _BLOCK_HOURS - 1, self.last)
            self._block = block, Forecaster(self.model, self.history, start, end)
        weather_forecast = self.weather_forecast(issued)
        withheld = self._withheld(issued) if callable(self._withheld) else self._withheld
        try:
            targets: list[str | Place] = [*self.measured.codes, *self.places]
            forecast = self._block[1].issue(issued, targets, weather_forecast, withheld, max(self.hours, DAY))
        except NoDataError:
            return None
        cure = "Give a --model that this release has trained, or leave out"
        if forecast.reach < self.hours:
            raise InputError(f"The model {forecast.model} forecasts only {forecast.reach} hours ahead. {cure} --hours.")
        if self.places and not forecast.published[-len(self.places) :].any():
            raise InputError(f"The model {forecast.model} forecasts at stations only. {cure} --places.")
        return forecast if forecast.published.any() else None

    def issues(self, every: int) -> range:
        return range(self.first, self.last + 1, every)

    def score(
        self, every: int = 1, rules: Sequence[Rule] = (), on_forecast: Callable[[Forecast], object] | None = None
    ) -> Result:
        """Keeps running sums, never the forecasts: `on_forecast` gets each one as it is issued."""
        return self.joined(iter([self.score_part(self.issues(every), rules, on_forecast)]))

    def score_part(
        self, issues: range, rules: Sequence[Rule], on_forecast: Callable[[Forecast], object] | None = None
    ) -> Result:
        """For a slice of `issues`."""
        hourly = HourlyScores(self.measured.codes, self._peak_levels, self.hours)
        result = Result(hourly, MaximumScores(), RuleScorer(rules), issues.step)
        maxima_every = issues.step * -(-MIN_GAP_HOURS // issues.step)
        for forecast in filter(None, map(self._issue, issues)):
            at_stations = self._at_stations(forecast)
            case = hourly.add(at_stations, self.measured)
            if self.hours >= DAY and (forecast.issued - self.first) % maxima_every == 0:
                result.maxima.add(at_stations, case)
            if rules and at_stations.points:
                result.rules.add(at_stations, self.measured)
            result.issued += 1
            result.without_weather += forecast.weather == "none"
            result.tiers.update(forecast.tier[forecast.published].tolist())
            if on_forecast:
                on_forecast(forecast.until(self.hours))
        result.skipped = len(issues) - result.issued
        return result

    def joined(self, parts: Iterator[Result]) -> Result:
        result = next(parts)
        for part in parts:
            result.absorb(part)
        if not result.issued:
            raise NoDataError(
                f"No forecast can be issued from {iso(self.first)} to {iso(self.last)}: the archive has no recent "
                "measurements then for these stations. Choose another period, or other stations."
            )
        return result

    def day_forecasts(self) -> Iterator[DayForecast]:
        """At the stations, from the first hour and from each midnight."""
        hours = [hour for hour in self.issues(1) if hour == self.first or is_midnight(hour)]
        for forecast in filter(None, map(self._issue, hours if self.measured.stations else [])):
            yield DayForecast.of(self._at_stations(forecast))

    @cached_property
    def _peak_levels(self) -> np.ndarray:
        return peak_levels(self.measured.between(self.first + 1, self.last + self.hours))

    def _at_stations(self, forecast: Forecast) -> Forecast:
        return forecast.select(self.measured.codes) if self.places else forecast
