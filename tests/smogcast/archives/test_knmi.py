import json
import time

import numpy as np
import pytest

from smogcast.archives.loading import load_archive
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import parse_hour
from smogcast.core.quantities import WEATHER
from smogcast.support.errors import ArchiveError
from tests.support import needs
from tests.support.archive_files import knmi_records, knmi_text, wide_text

NEW_YEAR = parse_hour("2021-01-01T00:00Z")
HISTORY = simulated_history(NEW_YEAR - 2, NEW_YEAR + 2, 1)
TEXT = knmi_text(HISTORY, 260)
RECORDS = [
    {"station_code": 260, "date": f"{day}T00:00:00.000Z", "hour": hour, **cells}
    for day, hour, cells in knmi_records(HISTORY, 260)
]


def de_bilt(folder, name, text, history=HISTORY):
    (folder / "air.csv").write_text(wide_text(history, "O3"), "latin-1")
    (folder / name).write_text(text)
    return load_archive([folder], history.first, history.last).weather[:, 2]


@pytest.fixture
def far_east(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("far_east")
def test_hour_24_is_the_next_midnight(tmp_path):
    weather = de_bilt(tmp_path, "uurgeg_260_2011-2020.txt", "# STN,YYYYMMDD,HH,T\n  260,20201231,24,55\n")
    np.testing.assert_array_equal(weather[:, 0], [np.nan, np.nan, 5.5, np.nan, np.nan])


@pytest.mark.parametrize(
    ("column", "cell", "variable", "value"),
    [
        ("DD", 0, "wind_direction", np.nan),
        ("DD", 990, "wind_direction", np.nan),
        ("DD", 360, "wind_direction", 360),
        ("RH", -1, "rain", 0),
        ("T", -1, "temperature", -0.1),
        ("T", -999, "temperature", np.nan),
        ("N", 9, "cloud", 8),
        ("Q", 36, "radiation", 100),
        ("P", 10132, "pressure", 1013.2),
    ],
)
def test_units_and_codes(tmp_path, column, cell, variable, value):
    weather = de_bilt(tmp_path, "a.txt", f"# STN,YYYYMMDD,HH,{column}\n260,20210101,1,{cell}\n")
    np.testing.assert_allclose(weather[3, WEATHER.index(variable)], value, rtol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace(",", ";").replace(" ", ""),
        TEXT.replace("20201231", "2020-12-31").lower(),
        TEXT + TEXT.replace("  260,", "  209,"),
        json.dumps(RECORDS, indent=1),
    ],
    ids=["text", "spreadsheet", "dashes", "with another site", "json"],
)
def test_each_form_gives_the_same_weather(tmp_path, text):
    np.testing.assert_allclose(de_bilt(tmp_path, "reply", text), HISTORY.weather[:, 2], rtol=1e-6)


def test_daily_files_are_skipped(tmp_path):
    assert np.isnan(de_bilt(tmp_path, "etmgeg_260.txt", "# STN,YYYYMMDD,RH\n260,20210101,50\n")).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# STN,YYYYMMDD,HH,T\n260,20210101,0,1\n", "line 2: '0' is not an hour from 1 to 24"),
        ("# STN,YYYYMMDD,HH,T\n260,01-01-2021,1,1\n", "is not a date"),
        ("# STN,YYYYMMDD,HH,T\n260,20210101,1,5.5\n", "Keep KNMI's own units"),
        ("# STN,YYYYMMDD,HH,T\nDe Bilt,20210101,1,5\n", "is not a station number"),
        ("HH        = tijd (HH=uur)\n", "no RIVM or KNMI header"),
        (json.dumps(RECORDS)[:-9], "JSON is broken"),
        (json.dumps([*RECORDS, 3]), "not a list of KNMI's hourly records"),
        (json.dumps([*RECORDS, {"station_code": 260}]), "record 6 has no date"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ArchiveError, match=rf"reply\.txt.*{cause}"):
        de_bilt(tmp_path, "reply.txt", text)


def test_the_recorded_replies(tmp_path):
    (tmp_path / "replies").symlink_to(needs.shared("feeds/replies/knmi-uurgegevens"))
    hour = parse_hour("2026-01-11T01:00")
    record = json.loads((tmp_path / "replies/uurgegevens-260.json").read_text())[0]
    weather = de_bilt(tmp_path, "notes.txt", "", simulated_history(hour, hour, 1))
    assert weather[0, 0] == pytest.approx(record["T"] / 10)
