"""Batches of windows and the measurements that followed them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from smogcast.calendar_features import CALENDAR, calendar_features
from smogcast.contract import REGIMES, Regime
from smogcast.history import History
from smogcast.hours import HORIZON, Hour
from smogcast.quantities import POLLUTANTS, Floats, Ints
from smogcast.weather_noise import with_forecast_errors
from smogcast.windows import Window, WindowBuilder, without_stuck
from smogcast_trainer import roughening

_REGIME_SHARES = {"none": 0.3, "perfect": 0.4, "noisy": 0.3}
_ERROR_SIZE_SPREAD = 0.2
_SURVEY_ISSUES = 32
_NEW_YEAR_EMPHASIS = 2


@dataclass(frozen=True)
class Batch:
    window: Window[Tensor]
    truth: Tensor  # issue, target, lead, pollutant; NaN where nothing was measured


@dataclass(frozen=True)
class AsKnown:
    """What a daemon really had at each issue hour, where its store tells."""

    outlooks: Mapping[Hour, Floats]  # the weather forecast as issued
    arrivals: Ints  # like `History.air`: the first issue hour at which each value had arrived


class Sampler:
    """Draws batches whose targets are among `codes` (None for all) and `pollutants`."""

    def __init__(
        self,
        history: History,
        codes: Sequence[str] | None = None,
        pollutants: Sequence[str] = POLLUTANTS,
        as_known: AsKnown | None = None,
    ) -> None:
        self.history, self._as_known = history, as_known
        self._windows = WindowBuilder(history, history.first, history.last, as_known.arrivals if as_known else None)
        wanted = np.zeros(history.air.shape[1:], np.bool_)
        wanted[history.positions(codes) if codes else slice(None)] = np.isin(POLLUTANTS, pollutants)
        self.truth = np.where(wanted, without_stuck(history.air), np.float32("nan"))
        running = np.cumsum(np.isfinite(self.truth).sum(axis=-1, dtype=np.int32), axis=0, dtype=np.int32)
        # Per issue hour and station: the measured values in the 24 hours after it.
        self._scored = running[HORIZON:] - running[:-HORIZON]
        self._positions = np.array([station.position_km for station in history.stations])

    def issues_within(self, first: Hour, last: Hour) -> Ints:
        """The issue hours that have something to score, all of it from hour `first` to `last`."""
        issues = self.history.first + np.flatnonzero(self._scored.any(axis=1))
        return issues[(issues + 1 >= first) & (issues + HORIZON <= last)]

    def emphasis(self, issues: Ints) -> np.ndarray:
        """How much more often than usual to draw each issue hour: New Year's night comes only once a year."""
        fireworks = calendar_features(issues.min() + 1, issues.max() + HORIZON)[:, CALENDAR.index("fireworks_peak")]
        in_sight = sliding_window_view(fireworks, HORIZON).max(axis=1) > 0.5
        return np.where(in_sight[issues - issues.min()], _NEW_YEAR_EMPHASIS, 1)

    def draw(
        self, issues: Ints, targets: int, random: np.random.Generator, regime: Regime | None = None, rough: bool = False
    ) -> Batch:
        """Random targets at these issue hours, with the future weather of `regime` or of a random one."""
        rows = issues - self.history.first
        chosen = _weighted_choice(self._scored[rows], targets, random)
        withheld = None
        if rough:
            chosen, withheld = roughening.outages(chosen, self._scored[rows] > 0, self._positions, random)
        ahead = rows[:, None] + np.arange(1, HORIZON + 1)
        outlooks, weather_error = self._outlooks(issues, self.history.weather[ahead], regime, random)
        window = self._windows.build(issues, chosen, outlooks, weather_error, withheld)
        truth = self.truth[ahead[:, None, :], chosen[:, :, None]]
        if rough:
            roughening.spoil_weather(window.weather, random)
            roughening.rescale(window, truth, random)
        return Batch(Window(*map(torch.from_numpy, window)), torch.from_numpy(truth))

    def survey(self, issues: Ints, batches: int, targets: int, regime: Regime | None = None) -> list[Batch]:
        """The same batches at every call, drawn from all of `issues`, for validation and calibration."""
        random = np.random.default_rng(0)
        spread = np.sort(random.permutation(issues)[: batches * _SURVEY_ISSUES])
        targets = min(targets, int(self._scored.any(axis=0).sum()))
        chunks = np.split(spread, range(_SURVEY_ISSUES, len(spread), _SURVEY_ISSUES))
        return [self.draw(chunk, targets, random, regime) for chunk in chunks]

    def _outlooks(
        self, issues: Ints, weather: Floats, regime: Regime | None, random: np.random.Generator
    ) -> tuple[Floats, Floats]:
        shares = [name == regime if regime else _REGIME_SHARES[name] for name in REGIMES]
        regimes = random.choice(REGIMES, len(issues), p=shares)
        noisy = regimes == "noisy"
        sizes = random.lognormal(0, _ERROR_SIZE_SPREAD, noisy.sum()).astype(np.float32)
        weather[noisy] = with_forecast_errors(weather[noisy], sizes, random)
        weather[regimes == "none"] = np.nan
        if self._as_known:
            for n in np.flatnonzero(noisy):
                weather[n] = self._as_known.outlooks.get(int(issues[n]), weather[n])
        return weather, noisy.astype(np.float32)


def _weighted_choice(weights: np.ndarray, count: int, random: np.random.Generator) -> Ints:
    """Per row, `count` columns without replacement; a row with fewer usable columns repeats them."""
    order = np.argsort(-weights / random.exponential(size=weights.shape), axis=1)
    usable = (weights > 0).sum(axis=1, keepdims=True)
    return np.take_along_axis(order, np.arange(count) % usable, axis=1)
