"""How often the daemon's check of the weather feeds catches a mistake, and how often it doubts sound weather.

python -m benchmarks.weather_check --archive data

KNMI's measurements play the observations, and the same with simulated forecast errors the model. The check's ranges
come from 2012-2022, so the days are later ones.
"""

import numpy as np

from benchmarks.dutch_benchmark import data_parser
from benchmarks.publishing import publish, save, table
from smogcast.archives.collection import Collection
from smogcast.archives.finding import find_files
from smogcast.archives.loading import read_file
from smogcast.core.hours import DAY, parse_period
from smogcast.core.quantities import WEATHER
from smogcast.core.tables import weather_table_of
from smogcast.feeds.cross_check import without_far_off_weather
from smogcast.feeds.source import FeedReport, Poll
from smogcast.inputs.weather_noise import with_forecast_errors

FIRST, LAST = parse_period("2023-01-01", "2024-12-31")
MISTAKES = {
    "Temperature in °F": ("temperature", lambda celsius: celsius * 1.8 + 32),
    "Temperature 5 °C low": ("temperature", lambda celsius: celsius - 5),
    "Temperature 2 °C low, as at the grass": ("temperature", lambda celsius: celsius - 2),
    "Wind in km/h": ("wind_speed", lambda speed: speed * 3.6),
    "Wind in knots": ("wind_speed", lambda speed: speed * 1.94),
    "Where the wind blows to": ("wind_direction", lambda degrees: (degrees + 180) % 360),
    "Radiation in kJ/m²": ("radiation", lambda watts: watts * 3.6),
    "Cloud in %": ("cloud", lambda okta: okta * 12.5),
    "Rain in tenths of a mm": ("rain", lambda mm: mm * 10),
}


def unused(observed, modelled, newest):
    """By feed, the variables that are left out."""
    first, report = newest - len(observed) + 1, (FeedReport("", ok=True),)
    polls = [
        Poll(observed=weather_table_of(observed, first), reports=report),
        Poll(modelled=weather_table_of(modelled, first), reports=report),
    ]
    return [poll.reports[0].unused_weather for poll in without_far_off_weather(polls, newest)]


def main():
    found = Collection(FIRST, LAST)
    for file in find_files([data_parser(__doc__).parse_args().archive], FIRST, LAST):
        read_file(file, found)
    history, counts = found.history(), {name: [0, 0] for name in ("None", *MISTAKES)}
    for turn, newest in enumerate(range(FIRST + DAY, LAST, DAY + 1)):
        observed = history.between(newest - DAY + 2, newest).weather
        modelled = with_forecast_errors(observed[None], np.ones(1, np.float32), np.random.default_rng(newest))[0]
        counts["None"] = np.add(counts["None"], [1, any(unused(observed, modelled, newest))]).tolist()
        for name, (variable, mistake) in MISTAKES.items() if turn % 7 == 0 else ():
            wrong = observed.copy()
            wrong[..., WEATHER.index(variable)] = mistake(wrong[..., WEATHER.index(variable)])
            counts[name] = np.add(counts[name], [1, variable in unused(wrong, modelled, newest)[0]]).tolist()
    save("weather_check", counts)
    rows = [(name, days, caught) for name, (days, caught) in counts.items()]
    publish("data.md", "weather check", table(["Mistake in the observations", "Days", "Days left out"], rows))


if __name__ == "__main__":
    main()
