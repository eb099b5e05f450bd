"""Fits models on a paper's task, and keeps each fit so that a study resumes."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from smogcast.support.errors import InputError
from smogcast_trainer.research.models.objective import Objective
from smogcast_trainer.research.models.sequence import SequenceModel, SequenceSettings, Series
from smogcast_trainer.research.papers.samples import Batch, Task
from smogcast_trainer.research.point_losses import point_loss
from smogcast_trainer.training.checkpoint import Checkpoint
from smogcast_trainer.training.loop import Budget, Fit, Record, one_cycle

_MIN_GAIN = 1e-5


@dataclass(frozen=True)
class Fitter:
    folder: Path
    full: bool = False  # the second paper's own sizes and epochs, in place of ones that a CPU core manages in minutes
    changes: dict[str, Any] = field(default_factory=dict)  # the user's, to every model's settings
    seed: int = 0
    announce: Callable[[str], None] = lambda text: None
    models: tuple[str, ...] = ()  # of the second paper's Table 1, in lower case; none is all
    gpu: bool = False  # fit there; the fitted model comes back to the CPU

    def __post_init__(self) -> None:
        if self.gpu and not torch.cuda.is_available():
            raise InputError("Torch finds no NVIDIA GPU. Install its CUDA build, or leave out --gpu.")

    def fit(
        self, label: str, kind: type[SequenceModel], settings: SequenceSettings, task: Task
    ) -> tuple[SequenceModel, Record]:
        torch.manual_seed(self.seed)
        device = "cuda" if self.gpu else "cpu"
        model = kind(task.training.shape, settings).to(device)

        def losses(batch: Batch) -> Tensor:
            series, truth = batch
            return point_loss(settings.loss, model(Series(*(part.to(device) for part in series))), truth.to(device))

        objective = Objective(model, losses)

        def batches(epoch: int) -> Iterator[Batch]:
            return task.training.drawn(settings.windows_per_epoch).batches(settings.batch_size)

        def validate() -> float:
            total = sum(float(objective(batch)) * len(batch[1]) for batch in task.validation.batches())
            return total / len(task.validation)

        record = Fit(
            model,
            objective.stages(),
            batches,
            validate,
            Budget(settings.epochs, patience=settings.patience, min_gain=_MIN_GAIN),
            self.seed,
            schedule=one_cycle if settings.schedule == "cycle" else None,
            steps_per_epoch=math.ceil(len(task.training.drawn(settings.windows_per_epoch)) / settings.batch_size),
            averaging=settings.averaging,
            checkpoint=self._checkpoint(kind, settings, task),
        ).run()
        self.announce(
            f"{label}: best at epoch {record.best_epoch + 1} of {len(record.validation)}, {record.seconds:.0f} s"
        )
        return model.cpu(), record

    def _checkpoint(self, kind: type[SequenceModel], settings: SequenceSettings, task: Task) -> Checkpoint:
        """Named for all that decides the fit, so that tables share fits and no stale one is taken up."""
        samples = task.training
        digest = hashlib.sha256(f"{settings.model_dump_json()} {self.seed}".encode())
        for part in (samples.values, samples.truth, samples.leads, samples.ends, task.validation.ends):
            digest.update(part.numpy().tobytes())
        name = f"{kind.__name__.lower()}-{digest.hexdigest()[:12]}.checkpoint"
        return Checkpoint.resume_or_start(self.folder / "fits" / name, {})
