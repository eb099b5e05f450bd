"""`smogcast backtest`: forecasts over a past period, with their scores."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

import typer

from smogcast.core.hours import DAY, REACH_HOURS, parse_period
from smogcast.support.errors import InputError
from smogcast_cli import options
from smogcast_cli.outputs import guard

Weather = Annotated[
    Literal["none", "perfect", "noisy", "forecast"],
    typer.Option(
        case_sensitive=False,
        help="The weather ahead: none, as measured (an upper bound), that with simulated errors, or the real forecast.",
    ),
]
Every = Annotated[str, typer.Option(metavar="47h", help="The time between forecasts, in hours (h) or days (d).")]
Out = Annotated[Path | None, typer.Option(dir_okay=False, help="Write every forecast to this CSV file.")]
Hours = Annotated[int, typer.Option(min=1, max=REACH_HOURS, metavar="72", help="How many hours ahead to forecast.")]
Places = Annotated[
    Path | None, typer.Option(metavar="F.csv", help="Forecast the points in this file of name,latitude,longitude.")
]
Rules = Annotated[
    str | None, typer.Option(metavar="PRESET|FILE", help="Also score alert rules: a preset, or a settings file.")
]


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Evaluate")(backtest)


def backtest(
    archive: options.Archives,
    start: options.Start,
    end: options.End,
    weather: Weather = "none",
    every: Every = "1h",
    hours: Hours = DAY,
    stations: options.Stations = None,
    places: Places = None,
    model: options.ModelFile = None,
    out: Out = None,
    report: options.Report = None,
    rules: Rules = None,
) -> None:
    """Forecast a past period, and score it against what was measured.

    Without --stations or --places it forecasts every station. All stations always serve as neighbours.

    Example: smogcast backtest --archive data --from 2023-06-01 --to 2023-08-31 --every 7h --report summer.html
    """
    from smogcast.archives.loading import weather_forecasts_for
    from smogcast.archives.place_list import read_places
    from smogcast.evaluation.backtest import Backtest, archive_for
    from smogcast.evaluation.parallel import score_on_all_cores
    from smogcast.evaluation.summary import findings
    from smogcast.model.runner import SHIPPED_MODEL, Model
    from smogcast.rules.rule_set import rules_named
    from smogcast.support.files import replacing
    from smogcast.support.progress import progress
    from smogcast_cli.views.findings import show_findings

    (first, last), step = parse_period(start, end), _hours_in(every)
    chosen_rules, points = rules_named(rules) if rules else (), read_places(places) if places else ()
    guard({"--out": out, "--report": report}, inputs=[*archive, model or SHIPPED_MODEL, rules, places])
    with ExitStack() as stack:
        if report:  # a missing extra or an unwritable path should show before the long part
            from smogcast.evaluation.report import report_html

            draft = stack.enter_context(replacing(report))
        weather_forecasts = weather_forecasts_for(weather, archive, first, last)
        loaded, codes = Model(model) if model else Model(), options.station_codes(stations)
        history = archive_for(archive, first, last)
        test = Backtest(
            loaded,
            history,
            first,
            last,
            codes,
            weather,
            hours=hours,
            weather_forecasts=weather_forecasts,
            places=points,
        )
        table = stack.enter_context(stack.enter_context(replacing(out)).open("wb")) if out else None
        with progress("Backtest", test.issues(step)[-1] - first) as done:
            found = findings(test, score_on_all_cores(test, step, chosen_rules, table, lambda hour: done(hour - first)))
        if report:
            days = list(test.day_forecasts())
            draft.write_text(report_html(found, test.measured, days, first + 1, last + min(hours, DAY)), "utf-8")
    show_findings(found, [out, report])


def _hours_in(text: str) -> int:
    found = re.fullmatch(r"([1-9]\d{0,5})\s*(?:h|hours?|(d|days?))?", text.strip().lower())
    if not found:
        raise InputError(f"--every '{text}' is not a whole number of hours or days. Write it as 6h or 2d.")
    return int(found[1]) * (DAY if found[2] else 1)
