"""DILATE (Le Guen and Thome, 2019): a loss on the shape of a forecast, and on its timing."""

import torch
from torch import Tensor
from torch.nn.functional import pad

# Stands in for infinity, whose gradient would be NaN.
_UNREACHABLE = 1e12


def shape_and_timing(forecast: Tensor, truth: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """Soft-DTW between (…, step) series, and the expected squared delay along its alignment, per step squared.

    The timing term is the derivative of soft-DTW in the direction of the delays, so one recursion carries both
    and autograd gives both gradients. Cells on one anti-diagonal do not depend on each other, so the recursion
    takes 2 × steps - 1 rounds for any number of series.
    """
    steps = forecast.shape[-1]
    # Series go last, where the arithmetic is vectorised.
    ours, theirs = forecast.reshape(-1, steps).T, truth.reshape(-1, steps).T
    row = torch.arange(steps, device=forecast.device)
    column = torch.arange(2 * steps - 1, device=forecast.device)[:, None] - row
    squares = (theirs - ours[column.clamp(0, steps - 1)]).square()
    cost = torch.where(((column >= 0) & (column < steps))[..., None], squares, _UNREACHABLE).unbind()
    delay = ((row - column).to(forecast.dtype) / steps).square()[..., None]

    shape, timing = cost[0], torch.zeros_like(cost[0])
    older_shape, older_timing = torch.full_like(shape, _UNREACHABLE), timing
    for diagonal in range(1, 2 * steps - 1):
        above_shape, above_timing = pad(shape, (0, 0, 1, -1), value=_UNREACHABLE), pad(timing, (0, 0, 1, -1))
        routes = torch.stack([shape, above_shape, older_shape]) / -smoothing
        delays = torch.stack([timing, above_timing, older_timing])
        shape = cost[diagonal] - smoothing * routes.logsumexp(0)
        timing = delay[diagonal] + (routes.softmax(0) * delays).sum(0)
        older_shape, older_timing = above_shape, above_timing
    return shape[-1].reshape(forecast.shape[:-1]), timing[-1].reshape(forecast.shape[:-1])


def dilate(forecast: Tensor, truth: Tensor, shape_share: float = 0.5, smoothing: float = 0.01) -> Tensor:
    """The loss of each (…, step) series."""
    shape, timing = shape_and_timing(forecast, truth, smoothing)
    return shape_share * shape + (1 - shape_share) * timing
