"""From fitted weights to a model file: calibration, the contract, and the checked export."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from smogcast.core.hours import DAY, Hour
from smogcast.core.quantities import Ints
from smogcast.inputs.windows import Window, with_stations
from smogcast.model.contract import REGIMES, Contract
from smogcast_export.onnx_file import export
from smogcast_trainer.data.sampling import Sampler
from smogcast_trainer.network.architecture import Architecture
from smogcast_trainer.training.calibration import calibrate


def release(
    name: str,
    module: Architecture,
    sampler: Sampler,
    held_out: Ints,
    trained_from: Hour,
    out: Path,
    amend: Callable[[Contract], Contract] = lambda contract: contract,
) -> Contract:
    """Calibrates on the `held_out` issue hours and writes `out`. The sampler's history is all that the model saw."""
    history = sampler.history
    calibration, scores = calibrate(module.eval(), sampler, held_out)
    trained_to = history.first + int(np.flatnonzero(np.isfinite(history.air).any(axis=(1, 2)))[-1])
    contract = Contract(
        architecture=name,
        options=module.options,
        layout=module.window_layout,
        trained_from=trained_from,
        trained_to=trained_to,
        created_at=datetime.now(UTC).isoformat(timespec="seconds"),
        covers_stations=module.covers_stations,
        covers_pollutants=module.covers_pollutants,
        estimates=module.estimates,
        calibration=calibration,
        scores=scores,
    )
    contract = amend(contract)
    export(module, contract, parity_windows(sampler, held_out), out)
    return contract


def parity_windows(sampler: Sampler, issues: Ints) -> list[Window[np.ndarray]]:
    """Real windows of 1, 3 and 100 targets, in each kind of weather, whole and with fewer stations and leads."""
    random = np.random.default_rng(0)
    windows = []
    for targets, regime in zip((1, 3, 100), REGIMES, strict=True):
        batch = sampler.draw(random.choice(issues, 1), targets, random, regime)
        window = Window(*(field.numpy() for field in batch.window))
        kept, renumbered = np.unique(window.targets, return_inverse=True)
        alone = with_stations(window, kept)._replace(targets=renumbered.reshape(1, -1))
        windows += [window, alone._replace(leads=window.leads[: DAY + targets])]
    return windows
