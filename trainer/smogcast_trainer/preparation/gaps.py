"""Gap filling in tensor operations that export to ONNX, so that fitting and serving fill alike."""

import math

import torch
from torch import Tensor

# Keeps the weight of a site at no distance finite.
_NEAREST_KM = 0.01


def interpolated(values: Tensor, longest: float = math.inf) -> Tensor:
    """(…, hour, site, feature) values with a straight line through each gap of up to `longest` hours.

    A gap at either end has no second point, and stays open.
    """
    before, since = _carried(values)
    after, until = (result.flip(-3) for result in _carried(values.flip(-3)))
    line = before + (after - before) * since / (since + until).clamp(min=1)
    return torch.where(since + until <= longest + 1, line, values)


def held(values: Tensor) -> Tensor:
    """(…, hour, site, feature) values with the last known one repeated."""
    return _carried(values)[0]


def inverse_distance(values: Tensor, places: Tensor, sites: Tensor) -> Tensor:
    """(…, hour, site, feature) values at (…, place, 2) coordinates in km, weighted by inverse squared distance.

    Missing where no site with coordinates has a value.
    """
    weights = 1 / (squared_distances(places, sites) + _NEAREST_KM**2)
    known = ~values.isnan()
    total, weight = (
        (weights @ part.transpose(-3, -2).flatten(-2)).unflatten(-1, (values.shape[-3], -1)).transpose(-3, -2)
        for part in (torch.where(known, values, 0), known.to(values.dtype))
    )
    return total / weight


def squared_distances(places: Tensor, sites: Tensor) -> Tensor:
    """(…, place, site) in km²; infinite where coordinates are missing."""
    distances = (places.unsqueeze(-2) - sites).square().sum(-1)
    return torch.where(distances.isnan(), math.inf, distances)


def completed(values: Tensor, fallback: Tensor) -> Tensor:
    return torch.where(values.isnan(), fallback, values)


def _carried(values: Tensor) -> tuple[Tensor, Tensor]:
    """The newest known value at each hour, and its age. ONNX has no running maximum, so the reach doubles."""
    age, reach = torch.zeros_like(values), 1
    while reach < values.shape[-3]:
        gap = values.isnan()
        values, age = (
            torch.where(gap, _delayed(values, reach), values),
            torch.where(gap, _delayed(age, reach) + reach, age),
        )
        reach *= 2
    return values, age


def _delayed(values: Tensor, hours: int) -> Tensor:
    return torch.cat([torch.full_like(values[..., :hours, :, :], math.nan), values[..., :-hours, :, :]], dim=-3)
