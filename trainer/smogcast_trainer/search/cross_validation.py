"""Scores a model's options on the true 24-hour task, fold by fold."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from smogcast.archives.loading import load_archive
from smogcast.core.history import History
from smogcast.core.hours import PAST_HOURS, REACH_HOURS
from smogcast.core.quantities import Ints
from smogcast.evaluation.scores import known_mean, rmse
from smogcast.quality.screen import screen
from smogcast_trainer.data.sampling import Sampler
from smogcast_trainer.network.architecture import Architecture
from smogcast_trainer.network.losses import ERROR_SCALE
from smogcast_trainer.search.folds import Fold, Scheme, folds, too_few_hours
from smogcast_trainer.training.fitting import sampler_for, window_fit
from smogcast_trainer.training.job import Job, new_module

_SCORED_BATCHES = 20


class CrossValidation:
    def __init__(self, job: Job, scheme: Scheme, count: int, seconds_per_fit: float = math.inf) -> None:
        self._job, self._seconds = job, seconds_per_fit
        self._history = screen(load_archive([Path(folder) for folder in job.archives], job.first, job.last)).believed
        issues = Sampler(self._history, job.stations).issues_within(job.first, job.last)
        # No hour that is scored in validation is then in the inputs or the targets of a training window.
        self._folds = folds(issues, scheme, count, gap=PAST_HOURS + REACH_HOURS)

    @property
    def fingerprint(self) -> str:
        """Of the data, so that workers with different files do not mix their scores."""
        digest = hashlib.sha256()
        for values in (self._history.air, self._history.weather):
            digest.update(np.nan_to_num(values, nan=-999).round(2).tobytes())
        return digest.hexdigest()[:16]

    def scores(self, options: dict[str, Any]) -> Iterator[float]:
        job = self._job
        for fold in self._folds:
            module = new_module(
                job.model, training_part(self._history, fold), job.stations, job.options | options, job.seed
            )
            sampler = sampler_for(module, self._history, job.stations)
            usable = sampler.issues_within(job.first, job.last)
            training, validation = (np.intersect1d(issues, usable) for issues in fold)
            if not (len(training) and len(validation)):
                raise too_few_hours(len(usable), len(self._folds))
            fit = window_fit(module, sampler, training, validation, job.seed)
            replace(fit, budget=replace(fit.budget, seconds=self._seconds)).run()
            yield _score(module, sampler, validation)


def training_part(history: History, fold: Fold) -> History:
    """The hours from which scaling, features and neighbours may be chosen."""
    part = history.between(int(fold.training[0]), int(fold.training[-1]) + REACH_HOURS)
    hours = np.arange(part.first, part.last + 1)[:, None, None]
    hidden = (hours > fold.validation[0]) & (hours <= fold.validation[-1] + REACH_HOURS)
    air, weather = (np.where(hidden, np.float32("nan"), values) for values in (part.air, part.weather))
    return replace(part, air=air, weather=weather)


@torch.no_grad()
def _score(module: Architecture, sampler: Sampler, issues: Ints) -> float:
    """The mean of each pollutant's RMSE over its typical error, which compares across losses and scalings."""
    batches = sampler.survey(issues, _SCORED_BATCHES, targets=4)
    forecast = torch.cat([module(batch.window)[0] for batch in batches]).numpy()
    truth = torch.cat([batch.truth for batch in batches]).numpy()
    return float(known_mean(rmse(forecast, truth, axis=(0, 1, 2)) / ERROR_SCALE.numpy()))
