"""Fits quantile widths and the paths' courses on hours that the weights were not fitted on."""

from itertools import pairwise
from statistics import NormalDist

import numpy as np
import pandas as pd
import torch

from smogcast.core.hours import DAY, REACH_HOURS
from smogcast.core.quantiles import NORMAL_SCORES, PATH_COUNT, stretched
from smogcast.core.quantities import DECILES, MEDIAN, POLLUTANTS, QUANTILE_LEVELS, Floats, Ints
from smogcast.evaluation.scores import coverage, crps, rmse
from smogcast.model.contract import REGIMES, Calibration, Grid, Regime
from smogcast_trainer.data.sampling import Batch, Sampler
from smogcast_trainer.network.architecture import Architecture

_MIN_VALUES = 50
_STRETCH_LIMITS = (0.02, 20.0)
# Errors change little between late leads, so those are pooled.
_LEAD_BANDS = (0, 1, 2, 4, 7, 12, DAY, 2 * DAY, REACH_HOURS)
# The held-out weeks lie between fitted ones, at fitted stations. In the next year and at unseen sites the ranges of
# particles fell short by this much, for a model fitted to 2021 and scored on 2022.
_MARGIN, _MARGIN_ESTIMATED = np.array([[1, 1, 1.05, 1.03], [1, 1, 1.09, 1]], np.float32)[..., None, None]
# In a later year more of an error lasts all day. Sized on 2018, 2020 and 2022, by the range of a day's highest hour.
_LASTING_MARGIN = 0.2
_BATCHES = 16
_WHOLE_ENOUGH = 0.9


def calibrate(
    module: Architecture, sampler: Sampler, issues: Ints
) -> tuple[dict[Regime, Calibration], dict[str, float]]:
    """The calibration for each kind of weather input, and the first day's scores on those same hours."""
    calibrations: dict[Regime, Calibration] = {}
    scores: dict[str, float] = {}
    targets = module.plan.targets_per_issue
    for regime in REGIMES:
        mean, quantiles, truth = _forecasts(module, sampler.survey(issues, _BATCHES, 2 * targets, regime))
        estimated = stretch = fit_stretch(quantiles, truth)
        if module.estimates:
            places = sampler.survey(issues, _BATCHES, targets // 2 + 1, regime, as_places=True)
            estimated = fit_stretch(*_forecasts(module, places)[1:])
        quantiles = stretched(quantiles, stretch)
        calibrations[regime] = Calibration(
            stretch=_rounded(stretch * _MARGIN, 3),
            stretch_estimated=_rounded(estimated * _MARGIN_ESTIMATED, 3),
            copula=_rounded(fit_copula(quantiles, truth, _LASTING_MARGIN), 2),
        )
        deciles, measured, axes = quantiles[..., :DAY, DECILES], truth[..., :DAY], (0, 1, 3)
        figures = {
            "rmse": rmse(np.maximum(mean[..., :DAY], 0), measured, axes),
            "crps": crps(deciles, measured, axes),
            "coverage_80": coverage(deciles[..., 0], deciles[..., -1], measured, axes),
        }
        for measure, values in figures.items():
            known = [(name, value) for name, value in zip(POLLUTANTS, values, strict=True) if np.isfinite(value)]
            scores |= {f"{regime}/{measure}/{name}": round(float(value), 3) for name, value in known}
    return calibrations, scores


@torch.no_grad()
def _forecasts(module: Architecture, batches: list[Batch]) -> list[Floats]:
    """The mean, the quantiles and the truth, each (issue, target, pollutant, lead, …)."""
    parts = [(*module(batch.window), batch.truth) for batch in batches]
    return [torch.cat(part).transpose(2, 3).numpy() for part in zip(*parts, strict=True)]


def _rounded(values: Floats, decimals: int) -> Grid:
    grid: Grid = values.astype(float).round(decimals).tolist()
    return grid


def fit_stretch(quantiles: Floats, truth: Floats) -> Floats:
    """(pollutant, lead, quantile) factors from (issue, target, pollutant, lead, …) forecasts and measurements."""
    reach = truth.shape[-1]
    bands = [slice(start, min(stop, reach)) for start, stop in pairwise(_LEAD_BANDS) if start < reach]
    factors = np.ones((len(POLLUTANTS), len(QUANTILE_LEVELS), len(bands)))
    for pollutant, band in np.ndindex(len(POLLUTANTS), len(bands)):
        cells = np.s_[:, :, pollutant, bands[band]]
        known = np.isfinite(truth[cells])
        if known.sum() >= _MIN_VALUES:
            factors[pollutant, :, band] = _factors(quantiles[cells][known], truth[cells][known])
    middles = [(band.start + band.stop - 1) / 2 for band in bands]
    by_lead = np.apply_along_axis(lambda known: np.interp(np.arange(reach), middles, known), -1, factors)
    return by_lead.swapaxes(1, 2).astype(np.float32)


def _factors(quantiles: Floats, truth: Floats) -> Floats:
    median = quantiles[:, MEDIAN]
    miss = np.maximum(truth, 0) - median
    factors = np.ones(len(QUANTILE_LEVELS), np.float32)
    for low, level in enumerate(QUANTILE_LEVELS[:MEDIAN]):
        high = -1 - low
        # The factor that each case would need to be reached, on either side.
        below = -miss / np.maximum(median - quantiles[:, low], 1e-3)
        above = miss / np.maximum(quantiles[:, high] - median, 1e-3)
        if low < DECILES.start:  # alerts rest on one tail, so each is fitted alone
            factors[low], factors[high] = np.quantile(below, 1 - level), np.quantile(above, 1 - level)
        else:  # both sides together, which does not learn a passing bias
            # No published interval reaches a negative reading, unless most of them are.
            unreachable = (truth < 0) & ((truth < 0).mean() < level)
            needed = np.where(unreachable, _STRETCH_LIMITS[1], np.maximum(below, above))
            factors[low] = factors[high] = np.quantile(needed, 1 - 2 * level)
    return np.clip(factors, *_STRETCH_LIMITS)


def fit_copula(quantiles: Floats, truth: Floats, lasting: float = 0) -> Floats:
    """(pollutant, path, lead) normal scores, ordered as the errors of real forecasts were (the Schaake shuffle).

    A correlation matrix would give all paths one roughness, and so too narrow a range for a day's highest hour.
    Each error gets the share `lasting` of the mean error of the day around it on top.
    """
    random = np.random.default_rng(0)
    issues = np.resize(random.permutation(len(truth)), PATH_COUNT)
    scores = _normal_scores(quantiles[issues], truth[issues])
    courses = random.standard_normal((len(POLLUTANTS), PATH_COUNT, truth.shape[-1]))
    for pollutant, own in enumerate(np.moveaxis(scores, 2, 0)):
        whole = np.isfinite(own).mean(axis=-1) >= _WHOLE_ENOUGH
        if (found := whole.any(axis=1)).any():
            # An issue's first target that measures it, so that a path's pollutants share an hour and mostly a site.
            path = np.where(found, np.arange(PATH_COUNT), random.choice(np.flatnonzero(found), PATH_COUNT))
            gappy = pd.DataFrame(own[path, whole.argmax(axis=1)[path]])
            courses[pollutant] = gappy.interpolate(axis=1, limit_direction="both")
    around = np.exp(-np.abs(np.subtract.outer(*2 * [np.arange(truth.shape[-1])])) / DAY)
    courses += lasting * courses @ (around / around.sum(axis=0))
    evenly = np.array([NormalDist().inv_cdf((rank + 0.5) / PATH_COUNT) for rank in range(PATH_COUNT)], np.float32)
    return np.asarray(evenly[courses.argsort(axis=1, stable=True).argsort(axis=1)])


def _normal_scores(quantiles: Floats, truth: Floats) -> Floats:
    below = np.clip((truth[..., None] > quantiles).sum(axis=-1, keepdims=True) - 1, 0, len(NORMAL_SCORES) - 2)
    low, high = (np.take_along_axis(quantiles, below + step, axis=-1)[..., 0] for step in (0, 1))
    share = (truth - low) / np.maximum(high - low, 0.1)
    return np.asarray(NORMAL_SCORES[below[..., 0]] + share * np.diff(NORMAL_SCORES)[below[..., 0]])
