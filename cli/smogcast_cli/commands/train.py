"""`smogcast train` and `smogcast export`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from smogcast.core.hours import iso, parse_period
from smogcast_cli.options import Archives, End, Start, Stations, station_codes
from smogcast_cli.outputs import guard
from smogcast_cli.training_options import Architecture, Seed, Settings, pairs

if TYPE_CHECKING:
    from smogcast.model.contract import Contract

Out = Annotated[Path, typer.Option("--out", dir_okay=False, help="The ONNX file to write.")]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Train")(train)
    app.command(rich_help_panel="Train")(export)


def train(
    archives: Archives,
    start: Start,
    end: End,
    out: Out,
    model: Architecture = "network",
    stations: Stations = None,
    minutes: Annotated[float | None, typer.Option(min=0.01, help="A time budget. Default: the whole recipe.")] = None,
    loss: Annotated[str | None, typer.Option(metavar="NAME", help="For a paper's model: mse, mae or dilate.")] = None,
    source: Annotated[
        str | None, typer.Option(metavar="CODE", help="For a paper's model: read this station to forecast --stations.")
    ] = None,
    settings: Settings = None,
    seed: Seed = 0,
    start_from: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Go on from this model file's weights.")
    ] = None,
    teachers: Annotated[
        list[Path] | None,
        typer.Option("--teacher", exists=True, dir_okay=False, help="Imitate the mean of these model files."),
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Keep the checkpoint here. Default: beside --out, until done.")
    ] = None,
) -> None:
    """Fit a model and export it. After an interruption, the same command resumes.

    Example: smogcast train --archive data --from 2016-01-01 --to 2023-12-31 --minutes 30 --out my.onnx
    """
    from smogcast_trainer.training import job as training

    named = {"loss": loss and loss.lower(), "source": source}
    options = pairs(settings) | {name: value for name, value in named.items() if value}
    folders = [str(folder.resolve()) for folder in archives]
    period, weights = parse_period(start, end), str(start_from.resolve()) if start_from else None
    taught_by = [str(file.resolve()) for file in teachers or []]
    job = training.Job(model.lower(), folders, *period, station_codes(stations), options, seed, weights, taught_by)
    path = checkpoint or out.with_name(f"{out.name}.checkpoint")
    guard({"--out": out, "--checkpoint": path}, inputs=[*archives, *filter(None, [start_from]), *(teachers or [])])
    contract = training.train(job, out, path, minutes or math.inf)
    if not checkpoint:
        path.unlink()
    _summarise(contract, out)


def export(
    checkpoint: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A checkpoint of `smogcast train`.")],
    out: Out,
    archives: Annotated[
        list[Path] | None, typer.Option("--archive", help="Where the training data are now, if they have moved.")
    ] = None,
) -> None:
    """Write a model file from the best weights in a checkpoint, finished or not.

    Example: smogcast export my.onnx.checkpoint --out my.onnx
    """
    from smogcast_trainer.training.checkpoint import Checkpoint
    from smogcast_trainer.training.job import export_checkpoint

    guard({"--out": out}, inputs=[checkpoint, *(archives or Checkpoint.read(checkpoint).job["archives"])])
    _summarise(export_checkpoint(checkpoint, out, [str(folder) for folder in archives or []]), out)


def _summarise(contract: "Contract", out: Path) -> None:
    typer.echo(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB), with data up to {iso(contract.trained_to)}.")
    typer.echo("RMSE in µg/m³ of the first 24 hours on the held-out weeks, by the weather to come:")
    labels = {"none": "none", "noisy": "with simulated forecast errors", "perfect": "as measured (an upper bound)"}
    for regime, label in labels.items():
        prefix = f"{regime}/rmse/"
        figures = [f"{key.removeprefix(prefix)} {value:.2f}" for key, value in contract.scores.items() if prefix in key]
        typer.echo(f"  {label}: {', '.join(figures)}")
