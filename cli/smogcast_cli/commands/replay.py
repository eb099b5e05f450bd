from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from smogcast_cli.options import Archives, Config, End, Listen, ModelFile, Places, Start, Stations, station_codes

_EXAMPLE = "Example: smogcast replay --archive data --from 2023-09-06 --to 2023-09-09 --state-dir september --serve"


class Weather(StrEnum):
    PERFECT = "perfect"
    NOISY = "noisy"
    NONE = "none"
    FORECAST = "forecast"


def register(app: typer.Typer) -> None:
    @app.command(rich_help_panel="Evaluate", epilog=_EXAMPLE)
    def replay(
        archives: Archives,
        start: Start,
        end: End,
        state_dir: Annotated[Path, typer.Option("--state-dir", help="A folder for the results; not a live daemon's.")],
        config: Config = None,
        places: Places = None,
        stations: Stations = None,
        model: ModelFile = None,
        weather: Annotated[
            Weather,
            typer.Option(
                case_sensitive=False,
                help="The weather ahead: as measured (an upper bound), that with errors, none, or the real one.",
            ),
        ] = Weather.NOISY,
        weather_error: Annotated[
            float, typer.Option(min=0, max=10, help="The size of the errors of `noisy`. 1 is a typical forecast.")
        ] = 1.0,
        serve: Annotated[bool, typer.Option("--serve", help="Afterwards, serve the page of the last hour.")] = False,
        listen: Listen = None,
    ) -> None:
        """Run the daemon's own cycle over past files, hour by hour.

        It leaves hourly forecasts, alerts.csv and metrics.prom in the state folder. It sends nothing: what receivers
        would have got is in messages.jsonl.
        """
        import logging

        from smogcast.archives.loading import weather_forecasts_for
        from smogcast.core.hours import hour_of, parse_period
        from smogcast.support.progress import progress
        from smogcast_daemon.modes import replay as replays
        from smogcast_daemon.runtime.logs import start_logging
        from smogcast_daemon.settings.loading import load_settings

        start_logging(logging.WARNING)
        first, last = parse_period(start, end)
        settings = load_settings(
            config,
            places=places or None,
            stations=station_codes(stations),
            state_dir=state_dir,
            model=model,
            listen=listen,
        )
        history = replays.load_for_replay(archives, first, last)
        with progress("Replaying", last - first + 1) as report:
            snapshot = replays.replay(
                settings,
                history,
                first,
                last,
                weather.value,
                weather_error,
                after_each=lambda done: report(hour_of(done.clock) - first + 1),
                weather_forecasts=weather_forecasts_for(weather.value, archives, first, last),
            )
        typer.echo(replays.summary(snapshot, settings))
        if serve:
            replays.show(snapshot, settings)
