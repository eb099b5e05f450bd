"""What people hear: the chance from which 180 of ozone gets a heads-up, and a summer's messages for one town.

python -m benchmarks.messages heads-up    # on the summers of 2018 to 2022, at every station with ozone
python -m benchmarks.messages summer      # every hour of the summer of 2023, for Houten
python -m benchmarks.messages publish     # only puts the saved results in docs/alerts.md
"""

import csv
import json
import logging
from collections import Counter
from contextlib import ExitStack
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.dutch_benchmark import data_parser
from benchmarks.publishing import publish, save, saved, table
from smogcast.core.days import local_days
from smogcast.core.hours import end_of, parse_hour
from smogcast.core.places import find_place
from smogcast.core.quantities import POLLUTANTS
from smogcast.evaluation.backtest import Backtest, archive_for
from smogcast.forecast.days import MIN_COVERAGE
from smogcast.forecast.past import joined_past
from smogcast.model.runner import Model
from smogcast.quality.screen import screen
from smogcast.rules.probability import probabilities
from smogcast.rules.rule_set import presets
from smogcast.store import Store
from smogcast_daemon.alerts import message_log
from smogcast_daemon.alerts.evaluation import Alerts
from smogcast_daemon.settings.alerts import AlertSettings, is_quiet

CHOOSING_YEARS, TEST_YEAR, TOWN = range(2018, 2023), 2023, "Houten"
PRESETS = ("dutch", "sensitive")
CANDIDATES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
# Hours from a day's start: 19:00 the evening before, and 10:00.
ASKED_AT = (-5, 10)
RULE, OZONE = presets()["dutch"][0], POLLUTANTS.index("O3")


def summer(year):
    """10 April to 30 September."""
    return local_days(parse_hour(f"{year}-04-10"), range(174))


def station_days(options, year):
    """(case, 2): the higher of the two chances, and the highest hour that was then measured."""
    days = summer(year)
    first, last = days[0].first - 1 + ASKED_AT[0], days[-1].last
    history = archive_for([options.archive], first, last)
    codes = [code for code, air in zip(history.codes, history.air[..., OZONE].T, strict=True) if np.isfinite(air).any()]
    backtest, cases = Backtest(Model(options.model), history, first, last, codes, "noisy"), []
    for day in days:
        forecasts = [backtest.forecast(day.first - 1 + offset) for offset in ASKED_AT]
        air = backtest.measured.between(day.first, day.last).air[..., OZONE]
        if all(forecasts):
            chance = np.max([probabilities([RULE], forecast, backtest.measured)[0] for forecast in forecasts], axis=0)
            known = np.isfinite(chance) & (np.isfinite(air).mean(axis=0) >= MIN_COVERAGE)
            cases.append(np.stack([chance[known], np.nanmax(air[:, known], axis=0)], axis=-1))
    return np.concatenate(cases)


def heads_up(options):
    chance, highest = np.concatenate([station_days(options, year) for year in CHOOSING_YEARS]).T
    smog, near, rows = highest >= 180, (highest >= 170) & (highest < 180), []
    for candidate in CANDIDATES:
        told = chance >= np.float32(candidate)
        shares = (
            told.mean() * len(summer(TEST_YEAR)),
            told[smog].mean(),
            told[near].mean(),
            np.mean(highest[told] < 160),
        )
        rows.append([candidate, *(round(float(share), 3) for share in shares)])
    return {"model": Model(options.model).name, "smog": int(smog.sum()), "near": int(near.sum()), "rows": rows}


def replayed(options, folder):
    """Only the town is forecast, and without the daemon's correction, which is ten times quicker than a replay."""
    days, town = summer(TEST_YEAR), find_place(TOWN)
    first, last = days[0].first, days[-1].last
    history, model = archive_for([options.archive], first, last), Model(options.model)
    backtest = Backtest(model, history, first, last, weather="noisy", hours=model.reach, places=[town])
    no_instruments, past = screen(history.between(first, first).select([])), None
    with ExitStack() as stack:
        users = []
        for preset in PRESETS:
            settings = message_log.with_a_listener(AlertSettings(presets=[preset]))
            store = stack.enter_context(Store(folder / preset, durable=False))
            users.append((Alerts(settings, store, settings.link("127.0.0.1", 8724)), settings, store))
        for hour in range(first, last + 1):
            forecast, now = backtest.forecast(hour), end_of(hour) + timedelta(minutes=40)
            past = joined_past(backtest.history, [town], hour, past, forecast and forecast.estimate_now)
            for alerts, settings, store in users:
                alerts.evaluate(now, no_instruments, past, forecast, None)
                message_log.take_messages(settings, store, now)
    return {"model": model.name} | {preset: counted(folder / preset) for preset in PRESETS}


def counted(folder):
    messages = [json.loads(line) for line in (folder / message_log.FILE_NAME).read_text("utf-8").splitlines()]
    with (folder / "alerts.csv").open(encoding="utf-8", newline="") as file:
        episodes = {row["episode"] for row in csv.DictReader(file)}
    told = {event["episode"] for message in messages for event in message["events"]}
    quiet = AlertSettings().quiet_hours
    return {
        "messages": len(messages),
        "silent": Counter(message["priority"] for message in messages)["silent"],
        "at_night": sum(is_quiet(quiet, datetime.fromisoformat(message["sent_at"])) for message in messages),
        "episodes": len(episodes),
        "unannounced": len(episodes - told),
        "longest": max((len(message["body"]) for message in messages), default=0),
    }


def publish_heads_up(result):
    header = [
        "From a chance of",
        "Days told a summer",
        "Of days at 180 or more",
        "Of days at 170-179",
        "Told, and under 160",
    ]
    rows = [
        [f"{chance:.0%}", f"{days:.1f}", *(f"{share:.0%}" for share in shares)]
        for chance, days, *shares in result["rows"]
    ]
    intro = (
        f"Stations' days from 10 April to 30 September of {CHOOSING_YEARS[0]} to {CHOOSING_YEARS[-1]}, by the chance "
        f"at 19:00 the evening before or at 10:00; {result['smog']} reached 180 and {result['near']} 170 to 179. "
        f"Model `{result['model']}`:"
    )
    publish("alerts.md", "heads-up", f"{intro}\n\n{table(header, rows)}")


def publish_summer(result):
    header = ["Preset", "Messages", "Silent ones", "At night", "Episodes", "Unannounced", "Longest body"]
    rows = [[f"`{name}`", *result[name].values()] for name in PRESETS]
    intro = f"Every hour of those months in {TEST_YEAR} for {TOWN}, with `{result['model']}` and no correction:"
    publish("alerts.md", "summer", f"{intro}\n\n{table(header, rows)}")


def main():
    parser = data_parser(__doc__)
    parser.add_argument("part", choices=["heads-up", "summer", "publish"])
    parser.add_argument("--keep", type=Path, help="a folder for the summer's alerts and messages")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    if options.part == "heads-up":
        save("heads_up", heads_up(options))
    if options.part == "summer":
        with TemporaryDirectory() as temporary:
            save("summer_messages", replayed(options, options.keep or Path(temporary)))
    if options.part != "summer":
        publish_heads_up(saved("heads_up"))
    if options.part != "heads-up":
        publish_summer(saved("summer_messages"))


if __name__ == "__main__":
    main()
