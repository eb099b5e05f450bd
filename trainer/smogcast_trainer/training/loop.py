"""The one fitting loop: stages that take turns, a budget, early stopping, and checkpoints that resume."""

import copy
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import nn

from smogcast.support.errors import ModelError
from smogcast_trainer.network.stages import Stage
from smogcast_trainer.training.checkpoint import Checkpoint

_WARM_UP = 0.03


def one_cycle(share: float) -> float:
    """A schedule that rises quickly to the full learning rate, and falls evenly to nearly nothing."""
    return min(0.02 + share / _WARM_UP, 1.0) * (1 - 0.99 * share)


@dataclass(frozen=True)
class Budget:
    epochs: int
    seconds: float = math.inf
    patience: int | None = None  # epochs without a better validation loss before fitting stops
    min_gain: float = 0.0  # a smaller improvement does not count as one


@dataclass
class Record:
    """How a fit went: one entry per epoch."""

    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def best_epoch(self) -> int:
        return self.validation.index(min(self.validation))

    def exhausts(self, budget: Budget) -> bool:
        done = len(self.validation)
        stalled = False
        if budget.patience is not None and done > budget.patience:
            earlier, recent = self.validation[: -budget.patience], self.validation[-budget.patience :]
            stalled = min(recent) >= min(earlier) - budget.min_gain
        return stalled or done >= budget.epochs or (done > 0 and self.seconds >= budget.seconds)


@dataclass
class Fit:
    """Fits `module` and leaves it, in eval mode, with the weights that validated best."""

    module: nn.Module
    stages: Sequence[Stage]
    batches: Callable[[int], Iterable[Any]]  # of an epoch, by its number; torch is seeded before each epoch
    validate: Callable[[], float]  # called in eval mode, without gradients
    budget: Budget
    seed: int = 0
    schedule: Callable[[float], float] | None = None  # the learning rates' factor at a share of the budget
    steps_per_epoch: int | None = None  # lets `schedule` and `on_progress` move within an epoch
    averaging: float = 0.0  # the decay per step of a running mean of the weights, which is what validates
    max_gradient_norm: float = 1.0
    checkpoint: Checkpoint | None = None
    name: str = "fit"  # its entry in the checkpoint
    on_progress: Callable[[float], None] = lambda share: None
    on_epoch: Callable[[Record], None] = lambda record: None

    def run(self) -> Record:
        self._record = Record()
        self._parts = [part for stage in self.stages for part in stage.parts]
        self._average = [parameter.detach().clone() for parameter in self.module.parameters()]
        self._best = copy.deepcopy(self.module.state_dict())
        self._steps = 0
        if self.checkpoint and self.name in self.checkpoint.fits:
            self._restore(self.checkpoint.fits[self.name])
        self._started = time.monotonic() - self._record.seconds
        while not self._record.exhausts(self.budget):
            with _without_denormals():
                self._run_epoch(len(self._record.validation))
            if self.checkpoint:
                self.checkpoint.save(self.name, self._state())
            self.on_epoch(self._record)
        self.module.load_state_dict(self._best)
        self.module.requires_grad_(True).eval()
        return self._record

    def _run_epoch(self, epoch: int) -> None:
        torch.manual_seed(self.seed * 100_003 + epoch)
        self.module.train()
        losses = [self._run_stage(stage, epoch, turn) for turn, stage in enumerate(self.stages)]
        self.module.eval()
        with torch.no_grad():
            self._swap_average()
            loss = self.validate()
            if not math.isfinite(loss):
                raise ModelError("Fitting diverged: the validation loss is no number. Try a lower learning rate.")
            if loss < min(self._record.validation, default=math.inf):
                self._best = copy.deepcopy(self.module.state_dict())
            for part in self._parts:
                if part.plateau:
                    part.plateau.step(part.plateau_loss() if part.plateau_loss else loss)
            self._swap_average()
        self._record.training.append(losses[0])
        self._record.validation.append(loss)
        self._record.seconds = time.monotonic() - self._started

    def _run_stage(self, stage: Stage, epoch: int, turn: int) -> float:
        self.module.requires_grad_(False)
        groups = [group for part in stage.parts for group in part.optimiser.param_groups]
        moving = [parameter.requires_grad_() for group in groups for parameter in group["params"]]
        total, count = 0.0, 0
        for batch in self.batches(epoch):
            within = (turn + count / (self.steps_per_epoch or math.inf)) / len(self.stages)
            time_used = (time.monotonic() - self._started) / self.budget.seconds
            if time_used >= 1 and count:
                break
            share = min(max((epoch + within) / self.budget.epochs, time_used), 1.0)
            self.on_progress(share)
            if self.schedule:
                for group in groups:
                    group["lr"] = group.setdefault("peak_lr", group["lr"]) * self.schedule(share)
            self.module.zero_grad()
            loss = stage.loss(batch)
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(moving, self.max_gradient_norm)
            for part in stage.parts:
                part.optimiser.step()
            self._update_average()
            total, count = total + loss.item(), count + 1
        return total / max(count, 1)

    def _update_average(self) -> None:
        if self.averaging:
            self._steps += 1
            # A short memory at first, or the starting weights would linger.
            decay = min(self.averaging, self._steps / (self._steps + 8))
            for mean, parameter in zip(self._average, self.module.parameters(), strict=True):
                mean.lerp_(parameter.detach(), 1 - decay)

    def _swap_average(self) -> None:
        if self.averaging:
            for mean, parameter in zip(self._average, self.module.parameters(), strict=True):
                mean.data, parameter.data = parameter.data, mean.data

    def _state(self) -> dict[str, Any]:
        return {
            "record": asdict(self._record),
            "weights": self.module.state_dict(),
            "best": self._best,
            "average": self._average,
            "steps": self._steps,
            "optimisers": [part.optimiser.state_dict() for part in self._parts],
            "plateaus": [part.plateau and part.plateau.state_dict() for part in self._parts],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._record = Record(**state["record"])
        self.module.load_state_dict(state["weights"])
        self._best, self._steps = state["best"], state["steps"]
        for mean, saved in zip(self._average, state["average"], strict=True):
            mean.copy_(saved)
        for part, optimiser, plateau in zip(self._parts, state["optimisers"], state["plateaus"], strict=True):
            part.optimiser.load_state_dict(optimiser)
            if part.plateau:
                part.plateau.load_state_dict(plateau)


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Decayed weights underflow, and denormal numbers are many times slower. The switch reaches beyond torch."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
