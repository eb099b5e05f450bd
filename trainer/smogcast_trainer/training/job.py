"""The jobs behind `smogcast train` and `smogcast export`."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from pydantic import ValidationError

from smogcast.archives.loading import load_archive, load_weather_forecasts
from smogcast.core.history import History
from smogcast.core.hours import Hour
from smogcast.model.contract import Contract
from smogcast.model.runner import Model
from smogcast.quality.screen import screen
from smogcast.support.errors import InputError, ModelError, NoDataError
from smogcast.support.progress import progress
from smogcast_trainer.data.sampling import AsKnown, Sampler
from smogcast_trainer.data.splits import Split, split
from smogcast_trainer.network.architecture import Architecture
from smogcast_trainer.network.ensemble import Network
from smogcast_trainer.training.architectures import architecture_named, reopened
from smogcast_trainer.training.checkpoint import Checkpoint
from smogcast_trainer.training.fitting import sampler_for, window_fit
from smogcast_trainer.training.loop import Record
from smogcast_trainer.training.release import release

# Calibration and export take about this long, out of the time budget.
_RELEASE_SECONDS, _RELEASE_SHARE = 45, 0.3


@dataclass(frozen=True)
class Job:
    """What to fit, in plain values."""

    model: str
    archives: list[str]
    first: Hour
    last: Hour
    stations: list[str] | None = None
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    start_from: str | None = None  # a model file whose weights are fitted further
    teachers: list[str] = field(default_factory=list)  # model files to imitate, in place of the measurements


def checked_options(model: str, options: dict[str, Any]) -> dict[str, Any]:
    """The architecture's defaults with `options` on top."""
    defaults = architecture_named(model).defaults
    try:
        return defaults.model_validate(defaults.model_dump() | options).model_dump(mode="json")
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"Option {'.'.join(map(str, fault['loc']))} of {model}: {fault['msg'].lower()}. "
            f"Its options are: {', '.join(defaults.model_dump())}."
        ) from None


def new_module(
    model: str, training: History, codes: Sequence[str] | None, options: dict[str, Any], seed: int
) -> Architecture:
    """A freshly initialised module. `training` must hold no hour that is validated on."""
    architecture = architecture_named(model)
    torch.manual_seed(seed)
    return architecture(architecture.configure(training, codes, checked_options(model, options)))


def train(
    job: Job, out: Path, checkpoint_path: Path, minutes: float = math.inf, say: Callable[[str], None] = print
) -> Contract:
    started = time.monotonic()
    checked_options(job.model, job.options)
    checkpoint = Checkpoint.resume_or_start(checkpoint_path, asdict(job))
    out.parent.mkdir(parents=True, exist_ok=True)
    if checkpoint.fits:
        say(f"Resuming from {checkpoint_path}")
    module, sampler, spans = _prepare(job, say)
    seconds = 60 * minutes - min(_RELEASE_SECONDS, _RELEASE_SHARE * 60 * minutes) - (time.monotonic() - started)

    def report(record: Record) -> None:
        say(
            f"Epoch {len(record.validation)}: training loss {record.training[-1]:.4f}, "
            f"validation loss {record.validation[-1]:.4f}, {record.seconds:.0f} s"
        )

    with progress(f"Fitting {job.model}", 1) as advance:
        fit = window_fit(module, sampler, spans.kept, spans.held_out, job.seed)
        budget = replace(fit.budget, seconds=max(seconds, 1))
        replace(fit, budget=budget, checkpoint=checkpoint, on_progress=advance, on_epoch=report).run()
    say("Calibrating and exporting")
    return _release(job, module, sampler, spans, out)


def export_checkpoint(checkpoint_path: Path, out: Path, archives: Sequence[str] = ()) -> Contract:
    """Writes the best weights so far of a `train` job. `archives` replace the folders that the job named."""
    checkpoint = Checkpoint.read(checkpoint_path)
    try:
        job = Job(**checkpoint.job)
        job = replace(job, archives=list(archives) or job.archives)
        module, sampler, spans = _prepare(job)
        module.load_state_dict(list(checkpoint.fits.values())[-1]["best"])
    except (TypeError, RuntimeError) as error:
        raise ModelError(
            f"{checkpoint_path} does not fit these data. Give a checkpoint of `smogcast train`, and its archive."
        ) from error
    return _release(job, module, sampler, spans, out)


def _prepare(job: Job, say: Callable[[str], None] = lambda _: None) -> tuple[Architecture, Sampler, Split]:
    folders = [Path(folder) for folder in job.archives]
    history = screen(load_archive(folders, job.first, job.last)).believed
    if np.isnan(history.weather).all():
        raise NoDataError("The archive has no KNMI weather for this period. Get it with `smogcast fetch`.")
    if job.start_from:
        module = _continued(Model(Path(job.start_from)), job).with_stations(history.stations)
    else:
        layout = architecture_named(job.model).window_layout
        spans = split(Sampler(history, job.stations, layout=layout), job.first, job.last)
        module = new_module(job.model, spans.without_held_hours(history), job.stations, job.options, job.seed)
    if job.teachers:
        pupil, *teachers = networks = [module, *(reopened(Model(Path(file))) for file in job.teachers)]
        if not all(isinstance(network, Network) for network in networks):
            raise InputError("--teacher works only from one `network` to another. Leave it out for other models.")
        cast(Network, pupil).learn_from(cast(list[Network], teachers))
    if forecasts := load_weather_forecasts(folders, job.first, job.last):
        say(f"The archive has real weather forecasts for {len(forecasts):,} of the {len(history.air):,} hours")
    sampler = sampler_for(
        module, history, job.stations, AsKnown.without_daemon(history, forecasts) if forecasts else None
    )
    return module, sampler, split(sampler, job.first, job.last)


def _continued(start: Model, job: Job) -> Architecture:
    """The file's weights and options, under those of the job. With fewer members, it takes the first."""
    earlier, checked = reopened(start), checked_options(job.model, job.options)
    try:
        module = architecture_named(job.model)(earlier.options | {name: checked[name] for name in job.options})
        weights = earlier.state_dict()
        module.load_state_dict({name: weights[name] for name in module.state_dict()})
    except (KeyError, RuntimeError, ValidationError) as error:
        raise InputError(f"{start.path} has other layers than --model and --set ask for. Leave those out.") from error
    return module


def _release(job: Job, module: Architecture, sampler: Sampler, spans: Split, out: Path) -> Contract:
    def with_ancestry(contract: Contract) -> Contract:
        seen = [contract, *(Model(Path(file)).contract for file in [job.start_from, *job.teachers] if file)]
        first, last = min(one.trained_from for one in seen), max(one.trained_to for one in seen)
        return contract.model_copy(update={"trained_from": first, "trained_to": last})

    return release(job.model, module, sampler, spans.held_out, job.first, out, with_ancestry)
