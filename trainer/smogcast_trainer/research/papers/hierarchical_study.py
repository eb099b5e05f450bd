"""The first paper's experiment. Errors are in µg/m³, and sMAPE in percent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.stats import ttest_rel

from smogcast.core.hours import DAY
from smogcast.core.quantities import POLLUTANT_LABELS, Floats
from smogcast.evaluation.scores import mae, rmse, smape
from smogcast_trainer.research.findings import Finding, Table
from smogcast_trainer.research.models.flat import Gru, Lstm, Mlp
from smogcast_trainer.research.models.hierarchical import Hgru, Hlstm, Hmlp
from smogcast_trainer.research.models.sequence import SequenceModel, SequenceSettings
from smogcast_trainer.research.papers import published
from smogcast_trainer.research.papers.fitting import Fitter
from smogcast_trainer.research.papers.plots import forecast_plot, loss_plot
from smogcast_trainer.research.papers.ridge import ridge
from smogcast_trainer.research.papers.samples import Samples
from smogcast_trainer.research.papers.timing import inference_milliseconds
from smogcast_trainer.research.papers.tuning import ranked
from smogcast_trainer.research.papers.utrecht_breukelen import INPUTS, read_splits, task
from smogcast_trainer.training.loop import Record

MODELS = {"MLP": Mlp, "HMLP": Hmlp, "LSTM": Lstm, "HLSTM": Hlstm, "GRU": Gru, "HGRU": Hgru}
# The paper's HGRU, with a recipe of our own.
TUNED = SequenceSettings(
    hours=36,
    shortcut="level",
    derived_inputs=True,
    scaling="standard",
    loss="mae",
    learning_rate=1e-2,
    branch_factor=0.5,
    weight_decay=1e-4,
    batch_size=32,
    schedule="cycle",
    windows_per_epoch=640,
    epochs=16,
    averaging=0.95,
)
_GRID: dict[str, list[Any]] = {"loss": ["mse", "mae"], "derived_inputs": [False, True], "shortcut": ["none", "level"]}
_COLUMNS = [*POLLUTANT_LABELS.values(), "All"]
_RIDGE_HOURS = 6
_PLOTTED_WINDOWS = 7


@dataclass(frozen=True)
class Run:
    model: SequenceModel
    record: Record
    test: Samples


class HierarchicalStudy:
    def __init__(self, folders: Sequence[Path], fitter: Fitter) -> None:
        self._splits, self._fitter = read_splits(folders), fitter

    def errors(self) -> Iterator[Finding]:
        forecasts = {"Ridge": self.ridge()} | {name: run.test.forecast(run.model) for name, run in self._runs.items()}
        measured = self._runs["HGRU"].test.measured

        def scores(score: Callable[..., np.ndarray], theirs: dict[str, tuple[float, ...]]) -> pd.DataFrame:
            rows = {name: [*score(ours, measured, (0, 1)), score(ours, measured)] for name, ours in forecasts.items()}
            return published.beside(pd.DataFrame(rows, _COLUMNS, dtype=float).T, pd.DataFrame(theirs, _COLUMNS).T)

        title = "Hierarchical networks, Table 2"
        yield Table(
            "hierarchical-mae", f"{title}: MAE, beside the paper's 'RMSE'", scores(mae, published.HIERARCHICAL_ERRORS)
        )
        yield Table("hierarchical-rmse", f"{title}: RMSE", scores(rmse, {}))
        yield Table("hierarchical-smape", f"{title}: sMAPE", scores(smape, published.HIERARCHICAL_SMAPE))
        title = "Paired t-tests of the HGRU's errors against each other model's (t < 0: the HGRU is better)"
        yield Table("hierarchical-t-tests", title, paired_tests(forecasts, "HGRU", measured), averages=False)
        week = [values[:_PLOTTED_WINDOWS].reshape(-1, measured.shape[-1]).T for values in (measured, forecasts["HGRU"])]
        panels = dict(zip(POLLUTANT_LABELS.values(), zip(*week, strict=True), strict=True))
        yield forecast_plot("hierarchical-forecast", "HGRU at Breukelen, one hour ahead", panels)
        yield loss_plot("hierarchical-losses", {name: run.record for name, run in self._runs.items()})

    def costs(self) -> Iterator[Finding]:
        rows = {}
        for name, (parameters, milliseconds) in published.HIERARCHICAL_COSTS.items():
            run = self._runs[name]
            rows[name] = {
                "epochs": len(run.record.validation),
                "parameters": sum(weights.numel() for weights in run.model.parameters()),
                "paper's": parameters,
                **inference_milliseconds(run.model, next(run.test.batches(1))[0]),
                "paper's ms": milliseconds,
            }
        title = "Hierarchical networks, Table 2: size, and time for one window"
        yield Table("hierarchical-costs", title, pd.DataFrame.from_dict(rows, orient="index"))

    def tuning(self) -> Iterator[Finding]:
        def error(changes: dict[str, Any]) -> float:
            settings = TUNED.changed(**self._fitter.changes | changes)
            windows = task(self._splits, settings)
            model, _ = self._fitter.fit("HGRU", Hgru, settings, windows)
            return float(mae(windows.validation.forecast(model), windows.validation.measured))

        yield Table("tuning-hierarchical", "The HGRU's MAE", ranked(_GRID, error))

    @cached_property
    def _runs(self) -> dict[str, Run]:
        runs = {name: self._run(name, kind, kind.defaults) for name, kind in MODELS.items()}
        return runs | {"HGRU, tuned": self._run("HGRU, tuned", Hgru, TUNED)}

    def _run(self, name: str, kind: type[SequenceModel], settings: SequenceSettings) -> Run:
        settings = settings.changed(**self._fitter.changes)
        windows = task(self._splits, settings)
        return Run(*self._fitter.fit(name, kind, settings, windows), windows.test)

    def ridge(self) -> Floats:
        """On the last six input hours and the hour of the day. Windows start a whole number of days apart."""
        windows = task(self._splits, SequenceSettings(hours=DAY + _RIDGE_HOURS - 1))
        parts = (windows.training, windows.validation, windows.test)
        inputs = []
        for part in parts:
            values = torch.cat([series.values for series, _ in part.batches()])[:, :, 0, : len(INPUTS)]
            lagged = values.unfold(1, _RIDGE_HOURS, 1).flatten(2)
            inputs.append(torch.cat([lagged, torch.eye(DAY).expand(len(part), -1, -1)], dim=-1).flatten(0, 1).numpy())
        targets = [part.measured.reshape(len(part) * DAY, -1) for part in parts]
        return ridge(inputs, targets).reshape(windows.test.measured.shape)


def paired_tests(forecasts: dict[str, Floats], reference: str, measured: Floats) -> pd.DataFrame:
    """Over single values, as in the paper, and over whole windows, since errors within a day are not independent."""
    kinds: dict[str, Callable[[Floats], np.ndarray]] = {
        "MAE": lambda forecast: mae(forecast, measured, ()).ravel(),
        "sMAPE": lambda forecast: smape(forecast, measured, ()).ravel(),
        "daily MAE": lambda forecast: mae(forecast, measured, (1, 2)),
    }
    rows: dict[str, dict[str, float]] = {name: {} for name in forecasts if name != reference}
    for name, row in rows.items():
        for kind, errors in kinds.items():
            row[f"{kind} t"], row[f"{kind} p"] = ttest_rel(errors(forecasts[reference]), errors(forecasts[name]))
    return pd.DataFrame(rows).T
