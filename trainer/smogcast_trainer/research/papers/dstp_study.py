"""The second paper's experiments. Scores are of the mean PM2.5 over a span of hours ahead, in µg/m³."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import torch

from smogcast.core.hours import parse_hour
from smogcast.evaluation.scores import mae, rmse
from smogcast_trainer.research.findings import Finding, Table
from smogcast_trainer.research.models.cnn_lstm import CnnLstm
from smogcast_trainer.research.models.da_rnn import DaRnn
from smogcast_trainer.research.models.dstp_fc import DstpFc
from smogcast_trainer.research.models.flat import Lstm
from smogcast_trainer.research.models.lstm_fc import LstmFc
from smogcast_trainer.research.models.sequence import COMPACT, SequenceModel, SequenceSettings
from smogcast_trainer.research.papers import published
from smogcast_trainer.research.papers.beijing import read_beijing
from smogcast_trainer.research.papers.beijing_task import BeijingYear
from smogcast_trainer.research.papers.fitting import Fitter
from smogcast_trainer.research.papers.leaks import LEAKS
from smogcast_trainer.research.papers.plots import forecast_plot, loss_plot
from smogcast_trainer.research.papers.ridge import ridge
from smogcast_trainer.research.papers.samples import Samples, Task
from smogcast_trainer.research.papers.tuning import ranked
from smogcast_trainer.search.folds import folds
from smogcast_trainer.training.loop import Record

# The paper's dates do not make its 8,760 rows. This year fits its statistics.
FIRST_HOUR = parse_hour("2014-02-01T00:00+08:00")
ROWS = 8760
FOLDS = 10
MODELS = {"LSTM": Lstm, "CNN-LSTM": CnnLstm, "LSTM-FC": LstmFc, "DA-RNN": DaRnn, "DSTP-FC": DstpFc}
# The best of _GRID on validation.
QUICK = COMPACT.changed(loss="dilate", shortcut="none", weight_decay=1e-4, epochs=12, windows_per_epoch=2048)
# The paper gives at most 200 epochs, and no rule for stopping.
FULL = SequenceSettings(width=128, loss="dilate", batch_size=128, epochs=200, patience=4, scaling="standard")
_GRID: dict[str, list[Any]] = {
    "shortcut": ["none", "linear"],
    "derived_inputs": [False, True],
    "weight_decay": [1e-4, 0.05],
    "epochs": [4, 12],
}
_LEAKING_EPOCHS = 30
_ABLATIONS: dict[str, dict[str, Any]] = {
    "DSTP-FC": {},
    "without matching sites": {"matching": False},
    "without attention fusion": {"fusion": False},
    "without either": {"matching": False, "fusion": False},
}
_RIDGE_HOURS = 3
_PLOTTED_HOURS = 30 * 24


@dataclass(frozen=True)
class Span:
    leads: range
    hours: int  # the paper's window length
    other_hours: tuple[int, ...]


SPANS = {
    "1-6 h": Span(range(1, 7), 8, (4, 16)),
    "7-12 h": Span(range(7, 13), 16, (8, 24)),
    "13-24 h": Span(range(13, 25), 28, (12, 40)),
}


@dataclass(frozen=True)
class Outcome:
    forecast: np.ndarray
    measured: np.ndarray
    record: Record | None = None

    @property
    def scores(self) -> dict[str, float]:
        return {"RMSE": float(rmse(self.forecast, self.measured)), "MAE": float(mae(self.forecast, self.measured))}


Method = Callable[[str, range], Outcome]  # of a span's name and the test rows


class DstpStudy:
    def __init__(self, folders: Sequence[Path], fitter: Fitter) -> None:
        self._year = BeijingYear(read_beijing(folders, FIRST_HOUR, FIRST_HOUR + ROWS - 1))
        self._fitter = fitter

    def models(self) -> Iterator[Finding]:
        names = [name for name in MODELS if name.lower() in self._fitter.models or not self._fitter.models]
        outcomes = self._tested(self._yardsticks() | {name: self._network(name, MODELS[name]) for name in names})
        yield Table("dstp-models", "DSTP-FC, Table 1: models", _beside(_scores(outcomes), published.DSTP_MODELS))
        shown = slice(_PLOTTED_HOURS)
        panels = {span: (got.measured[shown], got.forecast[shown]) for span, got in outcomes[names[-1]].items()}
        yield forecast_plot("dstp-forecast", f"{names[-1]}: mean PM2.5 over each span, by issue hour", panels)
        records = {f"{name}, {span}": got.record for name in names for span, got in outcomes[name].items()}
        yield loss_plot("dstp-losses", {name: record for name, record in records.items() if record})

    def losses(self) -> Iterator[Finding]:
        methods = {loss: self._network(f"DSTP-FC, {loss}", DstpFc, loss=loss.lower()) for loss in published.DSTP_LOSSES}
        frame = _scores(self._tested(self._yardsticks() | methods))
        yield Table("dstp-losses", "DSTP-FC, Table 2: losses", _beside(frame, published.DSTP_LOSSES))

    def cross_validation(self) -> Iterator[Finding]:
        methods = self._yardsticks() | {"DSTP-FC": self._network("DSTP-FC", DstpFc)}
        tests = [
            range(fold.validation[0], fold.validation[-1] + 1) for fold in folds(np.arange(ROWS), "expanding", FOLDS)
        ]
        by_fold = [_scores(self._tested(methods, test)) for test in tests]
        mean = pd.concat(by_fold).groupby(level=0, sort=False).mean()
        title = f"DSTP-FC, Table 3: mean over {FOLDS} expanding folds"
        yield Table("dstp-folds", title, _beside(mean, published.DSTP_FOLDS))

    def ablation(self) -> Iterator[Finding]:
        methods = {name: self._network(name, DstpFc, **changes) for name, changes in _ABLATIONS.items()}
        yield Table("dstp-ablation", "DSTP-FC, Figure 6: ablation", _scores(self._tested(methods)))

    def windows(self) -> Iterator[Finding]:
        test = self._year.last_quarter
        rows = {
            f"{name} ahead, from {hours} h": self._network(f"{hours} h window", DstpFc, hours=hours)(name, test).scores
            for name, span in SPANS.items()
            for hours in sorted([span.hours, *span.other_hours])
        }
        yield Table("dstp-windows", "DSTP-FC, Figure 9: window lengths", pd.DataFrame(rows).T)

    def leaks(self) -> Iterator[Finding]:
        """With the LSTM at the paper's size, which is cheap and has the same inputs."""
        name, span = list(SPANS.items())[-1]
        settings = self._settings(FULL.changed(epochs=_LEAKING_EPOCHS), span, {})
        rows = {}
        for label, leak in LEAKS.items():
            task = leak(self._year.task(Lstm, settings, span.leads, self._year.last_quarter))
            outcome = _outcome(self._fitter.fit(label, Lstm, settings, task), task.test)
            rows[label] = outcome.scores | {"RMSE of persistence": _persistence(task.test).scores["RMSE"]}
        yield Table("dstp-leaks", f"What would leaks be worth? The LSTM at {name}", pd.DataFrame(rows).T)

    def tuning(self) -> Iterator[Finding]:
        def error(changes: dict[str, Any]) -> float:
            errors = []
            for name, span in SPANS.items():
                settings = self._settings(QUICK, span, changes)
                task = self._year.task(Lstm, settings, span.leads, self._year.last_quarter)
                errors.append(_outcome(self._fitter.fit(name, Lstm, settings, task), task.validation).scores["RMSE"])
            return geometric_mean(errors)

        yield Table("tuning-dstp", "The LSTM's RMSE, as a geometric mean over the spans", ranked(_GRID, error))

    def _settings(self, recipe: SequenceSettings, span: Span, changes: dict[str, Any]) -> SequenceSettings:
        """An experiment's `changes` go before the user's, and those before the recipe."""
        return recipe.changed(**{"hours": span.hours} | self._fitter.changes | changes)

    def _tested(self, methods: dict[str, Method], test: range | None = None) -> dict[str, dict[str, Outcome]]:
        rows = test or self._year.last_quarter
        return {name: {span: method(span, rows) for span in SPANS} for name, method in methods.items()}

    def _network(self, label: str, kind: type[SequenceModel], **changes: Any) -> Method:
        def method(span: str, test: range) -> Outcome:
            settings = self._settings(FULL if self._fitter.full else QUICK, SPANS[span], changes)
            task = self._year.task(kind, settings, SPANS[span].leads, test)
            return _outcome(self._fitter.fit(f"{label}, {span}, {test.start} rows", kind, settings, task), task.test)

        return method

    def _yardsticks(self) -> dict[str, Method]:
        def task(span: str, test: range, derived: bool = False) -> Task:
            settings = SequenceSettings(hours=_RIDGE_HOURS, scaling="standard", derived_inputs=derived)
            return self._year.task_of_all_sites(settings, SPANS[span].leads, test)

        return {
            "Persistence": lambda span, test: _persistence(task(span, test).test),
            "Ridge": lambda span, test: _ridge(task(span, test)),
            "Ridge, derived inputs": lambda span, test: _ridge(task(span, test, derived=True)),
        }


def _outcome(fitted: tuple[SequenceModel, Record], samples: Samples) -> Outcome:
    model, record = fitted
    return Outcome(samples.forecast(model).mean(axis=(1, 2)), _span_means(samples), record)


def _persistence(samples: Samples) -> Outcome:
    return Outcome(samples.scaling.undo(samples.newest[samples.ends, 0, :1])[:, 0].numpy(), _span_means(samples))


def _ridge(task: Task) -> Outcome:
    """On every site's PM2.5 and the central site's other inputs."""
    parts = (task.training, task.validation, task.test)
    windows = [torch.cat([series.values for series, _ in part.batches()]) for part in parts]
    inputs = [torch.cat([part[..., 0], part[:, :, 0, 1:]], dim=-1).flatten(1).numpy() for part in windows]
    means = [_span_means(part) for part in parts]
    return Outcome(ridge(inputs, means), means[-1])


def _span_means(samples: Samples) -> np.ndarray:
    return np.asarray(samples.measured.mean(axis=(1, 2)))


def _scores(outcomes: dict[str, dict[str, Outcome]]) -> pd.DataFrame:
    rows = {
        name: {f"{span} {score}": value for span, got in spans.items() for score, value in got.scores.items()}
        for name, spans in outcomes.items()
    }
    return pd.DataFrame(rows).T


def _beside(ours: pd.DataFrame, theirs: dict[str, tuple[float, ...]]) -> pd.DataFrame:
    return published.beside(ours, pd.DataFrame(theirs, index=ours.columns).T)
