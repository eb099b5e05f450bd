"""From the champion's file to the challenger's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch

from smogcast.core.quantities import Ints
from smogcast.model.contract import Contract
from smogcast.model.runner import Graph, Model
from smogcast_trainer.data.sampling import Sampler
from smogcast_trainer.network.architecture import Architecture
from smogcast_trainer.retraining.record import TrainingRecord
from smogcast_trainer.retraining.spans import Spans
from smogcast_trainer.retraining.succession import succeeding
from smogcast_trainer.training.architectures import reopened
from smogcast_trainer.training.fitting import sampler_for, window_fit
from smogcast_trainer.training.loop import Budget, one_cycle
from smogcast_trainer.training.release import release

_DRAWS_PER_ISSUE = 4
_BLENDS = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Effort:
    steps: int = 400  # at most; little data gets fewer
    seconds: float = math.inf
    learning_rate_share: float = 0.3  # of the rate that the model was first fitted with


def write_challenger(
    champion: Model,
    record: TrainingRecord,
    spans: Spans,
    effort: Effort,
    out: Path,
    advance: Callable[[float], None],
) -> None:
    """Nothing from the trial on is read. Raises ModelError if fitting diverges or the export lacks parity."""
    history = record.history.between(record.history.first, int(spans.trial[0]) - 1)
    module = reopened(champion).with_stations(history.stations)
    sampler = sampler_for(module, history, None, record.as_known)
    fitted, held_out = spans.divide(sampler.issues_within(history.first, history.last))
    fine_tune(module, sampler, fitted, held_out, effort, spans.seasons_fitted, advance)
    # A Model's own contract lacks the calibration.
    whole = Contract.from_metadata(Graph(champion.path).metadata)
    amend = partial(succeeding, whole, spans)
    release(whole.architecture, module, sampler, held_out, int(spans.learning[0]), out, amend)


def fine_tune(
    module: Architecture,
    sampler: Sampler,
    fitted: Ints,
    held_out: Ints,
    effort: Effort,
    largest_share: float,
    advance: Callable[[float], None],
) -> None:
    """Fits on, and then keeps the share of the change in the weights that validates best.

    The gate sees one month and cannot tell if other seasons were forgotten, hence `largest_share`.
    """
    steps = min(effort.steps, math.ceil(_DRAWS_PER_ISSUE * len(fitted) / module.plan.issues_per_batch))
    old = [weight.detach().clone() for weight in module.parameters()]
    module.plan = replace(module.plan, steps_per_epoch=steps)
    fit = replace(
        window_fit(module, sampler, fitted, held_out),
        budget=Budget(epochs=1, seconds=effort.seconds),
        schedule=lambda share: effort.learning_rate_share * one_cycle(share),
        on_progress=advance,
    )
    fit.run()
    new = [weight.detach().clone() for weight in module.parameters()]

    def keep(share: float) -> None:
        for weight, start, end in zip(module.parameters(), old, new, strict=True):
            weight.copy_(start.lerp(end, share))

    def loss_at(share: float) -> float:
        keep(share)
        return fit.validate()

    with torch.no_grad():
        keep(min((largest_share * share for share in _BLENDS), key=loss_at))
