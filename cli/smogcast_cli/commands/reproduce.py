"""`smogcast reproduce`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from smogcast_cli.training_options import Seed, Settings, pairs


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Research")(reproduce)


def reproduce(
    archives: Annotated[
        list[Path], typer.Option("--archive", help="A folder with the Utrecht-Breukelen splits or the Beijing files.")
    ],
    experiments: Annotated[
        list[str] | None,
        typer.Argument(help="hierarchical, dstp, leaks, tuning, or one table, such as dstp-models. Default: all."),
    ] = None,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for tables, plots and fits.")] = Path("papers"),
    full: Annotated[bool, typer.Option("--full", help="The second paper's own sizes: minutes for each fit.")] = False,
    gpu: Annotated[bool, typer.Option("--gpu", help="Fit on an NVIDIA GPU, with torch's CUDA build.")] = False,
    settings: Settings = None,
    seed: Seed = 0,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Give the mean and the spread of so many seeds.")] = 1,
    models: Annotated[
        list[str] | None, typer.Option("--model", metavar="NAME", help="For dstp-models: only this one. Default: all.")
    ] = None,
) -> None:
    """Run the two papers' own tasks, and print their tables beside ours. The same command resumes.

    Example: smogcast reproduce hierarchical --archive data --out papers
    """
    from smogcast_trainer.research.findings import present
    from smogcast_trainer.research.papers import reproduction
    from smogcast_trainer.research.papers.fitting import Fitter

    chosen = tuple(map(str.lower, models or []))
    fitter = Fitter(out, full, pairs(settings), seed, partial(typer.echo, err=True), chosen, gpu)
    present(reproduction.reproduce(experiments or [], archives, fitter, seeds), out)
