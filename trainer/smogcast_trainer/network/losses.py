"""The losses. A truth is in µg/m³, with NaN where nothing was measured; the pollutant is its last axis."""

import torch
from torch import Tensor
from torch.nn import functional

from smogcast.core.quantities import QUANTILE_LEVELS
from smogcast_trainer.network.features.scale import GAIN, KNEE, squash, unsquash
from smogcast_trainer.network.member import Belief

# A typical error of each pollutant, so that each counts about equally.
ERROR_SCALE = torch.tensor([7.0, 11.0, 8.5, 4.5])
_LEVELS = torch.tensor(QUANTILE_LEVELS)
_HALVES = torch.full_like(_LEVELS, 0.5)
_HUBER_FROM = 5.0
_PINBALL_WEIGHT, _MEDIAN_WEIGHT = 2.0, 0.7
_SHARED_HOURS = 4


def forecast_loss(mean: Tensor, quantiles: Tensor, truth: Tensor) -> Tensor:
    """Huber loss on the mean plus pinball loss on the quantiles, per measured hour."""
    return _per_measured_hour(_errors(mean, quantiles, truth.nan_to_num()), truth, 1)


def member_loss(belief: Belief, truth: Tensor, leads: Tensor, weight: Tensor, forgiven: float) -> Tensor:
    """`truth` is (issue, target, lead, pollutant). This share of the error that an issue's targets share is `forgiven`.

    A day when the whole country is off is one observation, however many stations measured it. At full weight the
    layers learn such days by heart. The spread is still fitted on the whole error.
    """
    shared = forgiven * _shared_error(belief.median.detach().view(truth.shape), truth, leads)
    shared, truth = shared.repeat_interleave(truth.shape[1], dim=0), truth.flatten(0, 1)
    mean, quantiles = Belief(belief.median.detach(), belief.mean + shared, belief.shape).in_micrograms()
    known = truth.nan_to_num()
    centre = (unsquash(belief.median + shared) - known).abs() / ERROR_SCALE
    return _per_measured_hour(_errors(mean, quantiles, known) + _MEDIAN_WEIGHT * centre, truth, weight)


def imitation_loss(belief: Belief, taught: Belief, weight: Tensor) -> Tensor:
    """The squared distance between two beliefs, with the centres about in units of ERROR_SCALE."""
    steepness = ((unsquash(taught.mean) + KNEE) / GAIN / ERROR_SCALE).clamp(max=3)
    median, mean, shape = ((ours - theirs).square() for ours, theirs in zip(belief, taught, strict=True))
    return 10 * ((mean + median / 2) * steepness.square() * weight).mean() + 2 * shape.mean()


def _errors(mean: Tensor, quantiles: Tensor, truth: Tensor) -> Tensor:
    huber = functional.huber_loss(mean / ERROR_SCALE, truth / ERROR_SCALE, reduction="none", delta=_HUBER_FROM)
    miss = truth[..., None] - quantiles
    return huber + _PINBALL_WEIGHT * (miss @ (_LEVELS - 0.5) + miss.abs() @ _HALVES) / (len(_LEVELS) * ERROR_SCALE)


def _per_measured_hour(errors: Tensor, truth: Tensor, weight: Tensor | float) -> Tensor:
    weight = (~truth.isnan()).float() * weight
    return (errors * weight).sum() / weight.sum().clamp(min=1)


def _shared_error(median: Tensor, truth: Tensor, leads: Tensor) -> Tensor:
    """(issue, lead, pollutant), squashed: the mean over the targets and nearby leads, shrunk where few are known."""
    nearby = torch.exp(-(leads[:, None] - leads).abs() / _SHARED_HOURS)
    errors = (squash(truth) - median).clamp(-2, 2)
    return nearby @ errors.nansum(1) / (nearby @ errors.isfinite().float().sum(1) + 2)
