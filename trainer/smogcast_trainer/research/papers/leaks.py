"""Mistakes that would let the second paper's task see its own answers. Only for finding out what each is worth."""

from collections.abc import Callable
from dataclasses import replace

import torch

from smogcast_trainer.research.papers.beijing import FEATURES
from smogcast_trainer.research.papers.samples import Samples, Task
from smogcast_trainer.research.preparation.scaling import Scaling

_WEATHER = slice(FEATURES.index("temperature"), len(FEATURES))


def _shuffled(task: Task) -> Task:
    """The same windows, dealt out at random, so that a test window's neighbours in time are trained on."""
    parts = (task.training, task.validation, task.test)
    ends = torch.cat([part.ends for part in parts])
    dealt = ends[torch.randperm(len(ends), generator=torch.Generator().manual_seed(0))]
    return Task(*map(task.training.at, torch.split(dealt, list(map(len, parts)))))


def _with_later_weather(task: Task) -> Task:
    """Each window gets the weather of the hours up to its last target."""
    values, newest = task.training.values.clone(), task.training.newest.clone()
    for inputs in (values, newest):
        inputs[..., _WEATHER] = inputs[..., _WEATHER].roll(-int(task.training.leads[-1]), 0)
    return _with(task, replace(task.training, values=values, newest=newest))


def _scaled_on_all(task: Task) -> Task:
    old, scaling = task.training, Scaling(task.training.shape.features)
    values, newest = (inputs * old.scaling.span + old.scaling.offset for inputs in (old.values, old.newest))
    scaling.learn(newest, "standard")
    return _with(task, replace(old, values=scaling(values), newest=scaling(newest), scaling=scaling))


def _with(task: Task, samples: Samples) -> Task:
    return Task(*(samples.at(part.ends) for part in (task.training, task.validation, task.test)))


LEAKS: dict[str, Callable[[Task], Task]] = {
    "No leak": lambda task: task,
    "LEAKING: scaling on all data": _scaled_on_all,
    "LEAKING: weather from the target hours": _with_later_weather,
    "LEAKING: shuffled overlapping windows": _shuffled,
}
