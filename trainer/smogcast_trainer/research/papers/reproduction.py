"""The job behind `smogcast reproduce`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from smogcast.support.errors import InputError
from smogcast_trainer.research.findings import Finding, Table
from smogcast_trainer.research.models.sequence import SequenceSettings
from smogcast_trainer.research.papers.dstp_study import MODELS, DstpStudy
from smogcast_trainer.research.papers.fitting import Fitter
from smogcast_trainer.research.papers.hierarchical_study import HierarchicalStudy

EXPERIMENTS: dict[str, tuple[type[HierarchicalStudy | DstpStudy], Callable[[Any], Iterator[Finding]]]] = {
    "hierarchical-errors": (HierarchicalStudy, HierarchicalStudy.errors),
    "hierarchical-costs": (HierarchicalStudy, HierarchicalStudy.costs),
    "dstp-models": (DstpStudy, DstpStudy.models),
    "dstp-losses": (DstpStudy, DstpStudy.losses),
    "dstp-folds": (DstpStudy, DstpStudy.cross_validation),
    "dstp-ablation": (DstpStudy, DstpStudy.ablation),
    "dstp-windows": (DstpStudy, DstpStudy.windows),
    "leaks": (DstpStudy, DstpStudy.leaks),
    "tuning-hierarchical": (HierarchicalStudy, HierarchicalStudy.tuning),
    "tuning-dstp": (DstpStudy, DstpStudy.tuning),
}


def reproduce(names: Sequence[str], folders: Sequence[Path], fitter: Fitter, seeds: int = 1) -> Iterator[Finding]:
    """`names` are experiments, or the word that they start with. Reads all data before the first fit."""
    SequenceSettings().changed(**fitter.changes)
    if unknown := set(fitter.models) - (known := set(map(str.lower, MODELS))):
        raise InputError(f"Table 1 has no model '{min(unknown)}'. Choose from: {', '.join(sorted(known))}.")
    chosen = [EXPERIMENTS[name] for name in _experiments(names)]
    fitters = [replace(fitter, seed=fitter.seed + n) for n in range(seeds)]
    studies = {study: [study(folders, one) for one in fitters] for study in dict.fromkeys(study for study, _ in chosen)}
    return (
        finding
        for study, experiment in chosen
        for by_seed in zip(*map(experiment, studies[study]), strict=True)
        for finding in _pooled(by_seed)
    )


def _pooled(by_seed: Sequence[Finding]) -> Iterator[Finding]:
    """A table's mean and spread over the seeds. A plot is that of the first."""
    first, frames = by_seed[0], [one.frame for one in by_seed if isinstance(one, Table)]
    if not isinstance(first, Table) or len(frames) == 1:
        yield first
    elif first.averages:
        rows = pd.concat(frames).groupby(level=0, sort=False)
        yield replace(first, title=f"{first.title}; mean of {len(frames)} seeds", frame=rows.mean())
        yield Table(f"{first.name}-spread", "Its standard deviation over the seeds", rows.std())
    else:
        yield replace(first, title=f"{first.title}; first seed")


def _experiments(names: Sequence[str]) -> list[str]:
    chosen = []
    for name in names:
        matches = [known for known in EXPERIMENTS if name.lower() in (known, known.partition("-")[0])]
        if not matches:
            raise InputError(
                f"There is no experiment '{name}'. Choose hierarchical, dstp, or any of: {', '.join(EXPERIMENTS)}."
            )
        chosen += matches
    return list(dict.fromkeys(chosen or EXPERIMENTS))
