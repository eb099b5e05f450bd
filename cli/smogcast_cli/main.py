"""Gathers the commands, and turns failures into one message and an exit code."""

import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from smogcast import __version__
from smogcast.support.errors import MissingExtraError, SmogcastError
from smogcast_cli import commands
from smogcast_daemon.runtime.heap import tune_memory

# The order of `--help`, whose panels appear with their first command. Commands not named here come last.
_ORDER = (
    *("run", "demo", "forecast"),
    *("init", "stations", "check", "install", "backup"),
    *("scorecard", "evaluate", "evaluate", "backtest", "replay"),
    *("train", "fetch"),
)
_EXTRAS = {
    "notify": ("apprise", "paho"),
    "report": ("matplotlib",),
    "train": ("onnx", "onnxscript", "optuna", "scipy", "statsmodels", "torch"),
    "postgres": ("psycopg",),
}
_EXAMPLES = """Try it offline: smogcast demo

Forecast for your own place: smogcast init --near Utrecht && smogcast run

Each command has its own help: smogcast forecast --help"""

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, epilog=_EXAMPLES)
_names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
for _name in sorted(_names, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER)):
    importlib.import_module(f"{commands.__name__}.{_name}").register(app)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"smogcast {__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Hourly three-day forecasts of NO2, O3, PM10 and PM2.5 for any place in the Netherlands."""


def main() -> None:
    """Typer itself ends quietly on Ctrl-C (130), a closed pipe (1) and a wrong flag (2)."""
    # The matrices are small, so further threads would only spin. numpy reads this when a command first imports it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tune_memory()
    try:
        app()
    except SmogcastError as error:
        _fail(error)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        extra = next((extra for extra, packages in _EXTRAS.items() if package in packages), None)
        if extra is None:
            raise
        _fail(MissingExtraError(extra))
    except OSError as error:
        subject = f"Cannot use {error.filename}" if error.filename else "The system refused"
        cure = "Check the path, who may use it, and the free space on its disk."
        _fail(SmogcastError(f"{subject}: {error.strerror or error}. {cure}"))


def _fail(error: SmogcastError) -> None:
    typer.echo(f"Error: {error}", err=True)
    sys.exit(error.exit_code)
