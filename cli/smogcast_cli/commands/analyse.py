"""`smogcast analyse`."""

from pathlib import Path
from typing import Annotated

import typer

from smogcast.core.hours import parse_period
from smogcast_cli.options import Archives, End, Start, station_codes


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Research")(analyse)


def analyse(
    archives: Archives,
    start: Start,
    end: End,
    stations: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="The first is the centre; alone, it is compared with all other stations."),
    ] = None,
    pollutant: Annotated[str, typer.Option(metavar="NAME", help="NO2, O3, PM10 or PM25.")] = "PM25",
    threshold: Annotated[float, typer.Option(min=0, max=1, help="The correlation that selects a feature.")] = 0.15,
    lags: Annotated[int, typer.Option(min=1, max=48, help="Past hours in a Granger test.")] = 6,
    beijing: Annotated[bool, typer.Option("--beijing", help="Read the UCI Beijing files, not RIVM's.")] = False,
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for tables and plots.")] = Path("analysis"),
) -> None:
    """Correlate features and stations, and test autocorrelation and Granger causality.

    Example: smogcast analyse --archive data --from 2021-01-01 --to 2021-12-31 --stations NL10641 --pollutant NO2
    """
    from smogcast.archives.loading import load_archive
    from smogcast.core.quantities import POLLUTANTS, pollutant_code
    from smogcast_trainer.research.analysis import report
    from smogcast_trainer.research.findings import present
    from smogcast_trainer.research.papers.beijing import read_beijing
    from smogcast_trainer.research.preparation.dutch import dutch_panel

    period = parse_period(start, end)
    panel = read_beijing(archives, *period) if beijing else dutch_panel(load_archive(archives, *period), POLLUTANTS)
    present(report.analyse(panel, pollutant_code(pollutant), station_codes(stations), threshold, lags), out)
