"""SOAP (Vyas et al. 2024): Adam in the eigenbasis of each weight matrix's gradient covariances.

The network's inputs are strongly correlated, which slows plain Adam down.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from smogcast_trainer.network.precision import FITTING_PRECISION

_MOMENTUM, _VARIANCE_MEMORY, _COVARIANCE_MEMORY = 0.95, 0.99, 0.99
_STEPS_PER_BASIS = 80
_STEPS_PER_COVARIANCE = 3


class Soap(Optimizer):
    """Groups with `rotate` off, and parameters that are no matrices, get plain AdamW."""

    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, weight_decay: float) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay, "rotate": True})

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    rotate = group["rotate"] and parameter.ndim == 2
                    direction = _direction(self.state[parameter], parameter.grad, rotate)
                    parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])


def _direction(state: dict[str, Any], gradient: Tensor, rotate: bool) -> Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), variance=torch.zeros_like(gradient))
        if rotate:
            rows, columns = gradient.shape
            state.update(
                left=torch.eye(rows, dtype=FITTING_PRECISION), right=torch.eye(columns, dtype=FITTING_PRECISION)
            )
            state.update(rows=torch.zeros(rows, rows), columns=torch.zeros(columns, columns))
    state["count"] = count = state["count"] + 1
    rotated = _product(state["left"].T, gradient, state["right"]) if rotate else gradient
    mean = state["mean"].lerp_(rotated, 1 - _MOMENTUM) / (1 - _MOMENTUM**count)
    variance = state["variance"].lerp_(rotated.square(), 1 - _VARIANCE_MEMORY) / (1 - _VARIANCE_MEMORY**count)
    direction: Tensor = mean / (variance.sqrt() + 1e-9)
    if rotate:
        direction = _product(state["left"], direction, state["right"].T)
        if count % _STEPS_PER_COVARIANCE == 0:
            state["rows"].addmm_(gradient, gradient.T, beta=_COVARIANCE_MEMORY)
            state["columns"].addmm_(gradient.T, gradient, beta=_COVARIANCE_MEMORY)
        if count % _STEPS_PER_BASIS == _STEPS_PER_BASIS // 4:
            _renew_bases(state)
    return direction


def _product(*factors: Tensor) -> Tensor:
    left, middle, right = (factor.to(FITTING_PRECISION) for factor in factors)
    return (left @ middle @ right).float()


def _renew_bases(state: dict[str, Any]) -> None:
    left, right = _eigenvectors(state["rows"]), _eigenvectors(state["columns"])
    turn_left, turn_right = left.T @ state["left"].float(), state["right"].T.float() @ right
    state["mean"] = turn_left @ state["mean"] @ turn_right
    state["variance"] = turn_left.square() @ state["variance"] @ turn_right.square()
    state.update(left=left.to(FITTING_PRECISION), right=right.to(FITTING_PRECISION))


def _eigenvectors(covariance: Tensor) -> Tensor:
    scaled = covariance / (covariance.diagonal().mean() + 1e-30)
    # Unequal ridges keep inputs that never vary from making the solver fail.
    vectors: Tensor = torch.linalg.eigh(scaled + torch.diag(torch.linspace(1e-6, 2e-6, len(scaled)))).eigenvectors
    return vectors.contiguous()
