"""Fuzzes the parsers: each input must give a named error or a plausible result, never a crash or a hang.

    pip install atheris
    python -m benchmarks.fuzz archives -max_total_time=300
    python -m benchmarks.fuzz feeds -max_total_time=300
    python -m benchmarks.fuzz forecasts -max_total_time=300
    python -m benchmarks.fuzz places -max_total_time=300
    python -m benchmarks.fuzz settings -max_total_time=300

Further flags go to libFuzzer. It saves a failing input as crash-… in the temporary folder; give that file's path
after the target's name to run it again.
"""

import io
import json
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import atheris
import numpy as np
import pandas as pd

with atheris.instrument_imports(include=["smogcast", "smogcast_daemon"]):
    from smogcast.archives.collection import Collection
    from smogcast.archives.finding import find_files
    from smogcast.archives.loading import load_weather_forecasts, read_file
    from smogcast.archives.place_list import read_places
    from smogcast.archives.simulation import simulated_history
    from smogcast.archives.weather_forecasts import forecast_lines
    from smogcast.core.hours import DAY, iso, parse_period
    from smogcast.core.places import find_place, search_places
    from smogcast.core.points import WEATHER_SITES
    from smogcast.core.quantities import POLLUTANT_RANGES, WEATHER_RANGES, plausible
    from smogcast.core.tables import air_grid, weather_grid, weather_table_of
    from smogcast.feeds import coverage_json, luchtmeetnet, open_meteo
    from smogcast.feeds.cross_check import without_far_off_weather
    from smogcast.feeds.source import Poll
    from smogcast.feeds.weather_table import weather_table
    from smogcast.support.errors import ArchiveError, FeedError, InputError
    from smogcast_daemon.settings.loading import load_settings

from tests.support import archive_files

FIRST, LAST = parse_period("2023-03-01T22:00", "2023-03-02T00:00")
FEED_HOURS = range(LAST - 8, LAST + 1)  # enough for the cross-check to judge
WIGOS = "0-20000-0-06260"
ODD_VALUES = [None, True, 0, -1, -999, 1e308, 10**400, float("nan"), float("inf"), "", "7", "\ud800", [], {}, [[]]]
ODD_VALUES += ["0001-01-01T00:00:00+14:00", "9999-12-31T23:00:00-14:00", {"data": []}, [None] * 3]


def archive_seeds() -> list[bytes]:
    history = simulated_history(FIRST, LAST, 2)
    records = archive_files.knmi_records(history, 260)
    texts = [
        archive_files.wide_text(history, "PM25"),
        archive_files.wide_text(history, "NO2", "%d-%m-%Y %H:%M").replace(".", ","),
        archive_files.long_text(history, "O3"),
        archive_files.knmi_text(history, 260),
        archive_files.locations_text(history.stations),
        archive_files.series_text(history.stations),
        json.dumps([{"station_code": 260, "date": str(day), "hour": hour, **cells} for day, hour, cells in records]),
    ]
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("2023_O3.csv", texts[2])
    return [*map(str.encode, texts), zipped.getvalue()]


def read_archive(folder: Path, content: bytes) -> None:
    path = folder / ("2023.zip" if content.startswith(b"PK") else "2023_NO2.csv")
    path.write_bytes(content)
    with suppress(ArchiveError):
        collection = Collection(FIRST, LAST)
        for file in find_files([path], FIRST, LAST):
            read_file(file, collection)
        history = collection.history()
        np.testing.assert_array_equal(history.air, plausible(history.air, POLLUTANT_RANGES))
        np.testing.assert_array_equal(history.weather, plausible(history.weather, WEATHER_RANGES))


def forecast_seeds() -> list[bytes]:
    """A whole day, since a shorter weather forecast is not used."""
    table = pd.DataFrame(weather_table_of(simulated_history(LAST + 1, LAST + DAY, 1).weather, LAST + 1))
    return ["\n".join(forecast_lines(pd.concat(table.assign(days_ahead=days) for days in (1, 2)))).encode()]


def read_forecasts(folder: Path, content: bytes) -> None:
    (path := folder / "saved.csv").write_bytes(content)
    with suppress(ArchiveError):
        for forecast in load_weather_forecasts([path], LAST, LAST).values():
            np.testing.assert_array_equal(forecast.values, plausible(forecast.values, WEATHER_RANGES))


def feed_seeds() -> list[bytes]:
    times = list(map(iso, FEED_HOURS))
    steps = [times[0].replace(":00:00", f":{minute}0:00") for minute in range(1, 6)] + times[1:2]
    names = ["ta", "ff", "dd", "nhc", "R1H", "FH", "air_temperature:2.0:mean:PT1M", "rainfall_rate:2.0:mean:PT10M"]
    coverage = {
        "metocean:wigosId": WIGOS,
        "domain": {"axes": {"t": {"values": steps}}},
        "parameters": {"ta": {"unit": {"symbol": {"value": "°C"}, "label": {"en": "Cel"}}}},
        "ranges": {name: {"values": [1, 2, 3, 4, 5, 6]} for name in names},
    }
    columns = ["temperature_2m", "wind_speed_10m", "cloud_cover", "ozone", "pm2_5"]
    replies = [
        {"data": [{"station_number": "NL90001", "formula": "O3", "value": 5.5, "timestamp_measured": times[0]}]},
        {"data": [{"number": "NL90001", "location": "Simulated"}]},
        {"data": {"location": "Simulated", "type": "Traffic", "geometry": {"coordinates": [5.1, 52.1]}}},
        coverage,
        {"coverages": [coverage]},
        {
            "utc_offset_seconds": 0,
            "hourly_units": {"wind_speed_10m": "m/s"},
            "hourly": {"time": [time[:16] for time in times], **{name: [1, 2, 3] * 3 for name in columns}},
        },
    ]
    return [json.dumps(reply).encode() for reply in replies]


def mutate_json(content: bytes, max_size: int, seed: int) -> bytes:
    """Replaces or mutates one node, since mutated bytes are seldom JSON and would not reach the parsers."""
    random, root, places = np.random.default_rng(seed), [{}], []
    with suppress(ValueError):
        root[0] = json.loads(content)
    parents = [root]
    for parent in parents:
        keys = list(parent) if isinstance(parent, dict) else range(len(parent))
        places += [(parent, key) for key in keys]
        parents += [parent[key] for key in keys if isinstance(parent[key], dict | list)]
    parent, key = places[random.integers(len(places))]
    if random.random() < 0.5:
        parent[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
    elif isinstance(key, str) and random.random() < 0.3:
        parent[_mutated(key)] = parent.pop(key)
    else:
        parent[key] = _mutated(parent[key]) if isinstance(parent[key], str) else random.standard_cauchy() * 100
    return json.dumps(root[0]).encode()[:max_size]


def _mutated(text: str) -> str:
    return atheris.Mutate(text.encode(errors="replace") or b" ", len(text) * 4 + 8).decode(errors="replace")


def read_reply(content: bytes) -> None:
    try:
        reply = json.loads(content)
    except ValueError:
        return
    for parse in (luchtmeetnet.parse_measurements, open_meteo.parse_air_quality):
        with suppress(FeedError):
            readings = parse(reply, "NL90001")
            for (_, pollutant, _), value in readings.items():
                assert np.isnan(value) or POLLUTANT_RANGES[pollutant][0] <= value <= POLLUTANT_RANGES[pollutant][1]
            air_grid(luchtmeetnet.air_table(readings), ["NL90001"], FEED_HOURS[0], LAST)
    for parse in (open_meteo.parse_weather, lambda reply: coverage_json.parse_observations(reply, WIGOS)):
        with suppress(FeedError):
            table = weather_table(dict.fromkeys(WEATHER_SITES, parse(reply)), FEED_HOURS)
            polls = [Poll(observed=table), Poll(modelled=table)]
            assert Poll.joined(without_far_off_weather(polls, LAST)).last_hour in (None, *FEED_HOURS)
            grid = weather_grid(table, FEED_HOURS[0], LAST)
            np.testing.assert_array_equal(grid, plausible(grid, WEATHER_RANGES))
    # Names go on to a store and a page, in UTF-8.
    with suppress(FeedError):
        "".join(luchtmeetnet.parse_station_names(reply).values()).encode()
    with suppress(FeedError):
        luchtmeetnet.parse_station(reply, "NL90001").name.encode()


def place_seeds() -> list[bytes]:
    typed = ["Houten", "3991 AB", "52.03, 5.17", "'s-Hertogenbosch", "Beek, Limburg", "Súdwest-Fryslân", "52,03;5,17"]
    return [*map(str.encode, typed), b"name,latitude,longitude\nSchool,52.03,5.17\n", b"naam;lat;lon\nA;52,1;5,1\n"]


def read_place(folder: Path, content: bytes) -> None:
    text, found = content.decode(errors="replace"), []
    (folder / "places.csv").write_bytes(content)
    search_places(text)
    with suppress(InputError):
        found.append(find_place(text))
    with suppress(InputError):
        found += read_places(folder / "places.csv")
    assert all(place.code and 50.7 < place.latitude < 53.6 and 3.3 < place.longitude < 7.3 for place in found)


def settings_seeds() -> list[bytes]:
    return [
        b'places = ["Houten", { name = "School", at = "52.03,5.17" }, { municipality = "Urk" }]\nstations = "all"\n',
        b'[alerts]\npresets = ["dutch"]\nquiet_hours = "22:00-07:00"\n',
        b'[[alerts.rules]]\nname = "a"\npollutant = "O3"\nlevel = 9\n',
        b'[alerts.receivers.a]\ntype = "webhook"\nurl = "http://localhost:1"\nplaces = ["Urk"]\noutlook = "both"\n',
        b'listen = "127.0.0.1:9"\n[retention]\nforecast_days = 3\n[scorecard]\npeers = ["cams"]\n',
    ]


def read_settings(folder: Path, content: bytes) -> None:
    (folder / "smogcast.toml").write_bytes(content)
    with suppress(InputError):
        load_settings(folder / "smogcast.toml").alerts.in_force()


TARGETS = {
    "archives": (archive_seeds, read_archive, {}),
    "feeds": (feed_seeds, lambda _, content: read_reply(content), {"custom_mutator": mutate_json}),
    "forecasts": (forecast_seeds, read_forecasts, {}),
    "places": (place_seeds, read_place, {}),
    "settings": (settings_seeds, read_settings, {}),
}


def main() -> None:
    if not sys.argv[1:] or sys.argv[1] not in TARGETS:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        corpus, (seeds, read, options) = Path(scratch, "corpus"), TARGETS[sys.argv[1]]
        corpus.mkdir()
        for number, seed in enumerate(seeds()):
            (corpus / str(number)).write_bytes(seed)
        flags = [sys.argv[0], "-timeout=20", f"-artifact_prefix={tempfile.gettempdir()}/", *sys.argv[2:]]
        flags += [str(corpus)] if all(flag.startswith("-") for flag in sys.argv[2:]) else []
        warnings.simplefilter("error")
        atheris.Setup(flags, partial(read, Path(scratch)), **options)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
