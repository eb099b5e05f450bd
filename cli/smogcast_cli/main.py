"""Gathers the commands, and turns failures into one message and an exit code."""

import importlib
import pkgutil
import sys

import typer

from smogcast.errors import SmogcastError
from smogcast_cli import commands

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
for module in pkgutil.iter_modules(commands.__path__):
    importlib.import_module(f"{commands.__name__}.{module.name}").register(app)


@app.callback()
def root() -> None:
    """Hourly 24-hour forecasts of NO2, O3, PM10 and PM2.5 for Dutch monitoring stations."""


def main() -> None:
    try:
        app()
    except SmogcastError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
