import contextlib
import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smogcast.archives.loading import load_archive
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import parse_period
from smogcast.support.errors import ArchiveError, InputError
from tests.support.archive_files import knmi_text, locations_text, long_text, wide_text

FIRST, LAST = parse_period("2023-03-01T20:00", "2023-03-02T00:00")
HISTORY = simulated_history(FIRST, LAST, 2)
WIDE = wide_text(HISTORY, "NO2").encode("latin-1")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "2023_NO2.csv").write_bytes(WIDE)
    return tmp_path


def test_the_period_is_exact_and_padded(folder):
    loaded = load_archive([folder], FIRST - 2, FIRST)
    assert (loaded.first, loaded.last) == (FIRST - 2, FIRST)
    assert np.isnan(loaded.air[:2]).all()
    np.testing.assert_array_equal(loaded.air[2, :, 0], HISTORY.air[0, :, 0])


def test_other_years_are_passed_over_and_other_files_named(folder, caplog):
    unread = ["2022_NO2.csv", "2023_04.zip", "uurgeg_260_2011-2020.zip", "2023_SO2.csv", ".2023_O3.csv"]
    for name in [*unread, "notes.txt", "photos.zip", "data.json", "beijing.csv", "2023_O3.xlsx"]:
        (folder / name).write_bytes(b"No,year,PM2.5\n1,2013,\xff\0\n")
    (folder / "loop").symlink_to(folder)
    (folder / "gone.csv").symlink_to(folder / "nowhere")
    os.mkfifo(folder / "pipe.csv")
    np.testing.assert_array_equal(load_archive([folder], FIRST, LAST).air[..., 0], HISTORY.air[..., 0])
    named = [
        "2023_SO2.csv",
        "notes.txt",
        "photos.zip",
        "data.json",
        "beijing.csv",
        "2023_O3.xlsx",
        "gone.csv",
        "pipe.csv",
    ]
    assert [name for name in [*named, "2022_NO2.csv"] if name in caplog.text] == named


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("all.zip", zipped("2023.zip", zipped("2023_O3.csv", WIDE)), "2023.zip: a zip within a zip"),
        ("eea.csv", b"AirQualityStation,AirPollutant,Concentration\nSTA-NL1,NO2,1\n", "eea.csv: an EEA download"),
        ("saved.csv", b"YYYYMMDD_HH,STN,T\n2023-03-01 21:00:00,260,5\n", "saved.csv: a time in YYYYMMDD_HH"),
        ("days.txt", b"# STN,YYYYMMDD,TG\n260,20230301,5\n", "days.txt: not KNMI's hourly table"),
        ("sea.txt", knmi_text(HISTORY, 260).replace("260,", "209,").encode(), "sea.txt: KNMI station 209 is not"),
        ("so2.csv", WIDE.replace(b"NO2", b"SO2"), "so2.csv: no hourly values of NO2"),
    ],
)
def test_a_skipped_file_is_named_with_the_reason_and_the_period_is_not_blamed(folder, caplog, name, content, said):
    (folder / name).write_bytes(content)
    load_archive([folder], FIRST, LAST)
    assert f"Skipped {said}" in caplog.text
    (folder / "2023_NO2.csv").unlink()
    with pytest.raises(ArchiveError, match=said) as refusal:
        load_archive([folder], FIRST, LAST)
    assert "period" not in str(refusal.value).replace(str(folder), "")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("some.txt", "STN,YYYYMMDD,HH,DD,FH,T,U,P,Q,RH\n260,20230301,21,40,20,-12,88,10321,0,0\n"),
        (
            "some.json",
            json.dumps(
                [
                    {"station_code": 260, "date": "2023-03-01T00:00:00.000Z", "hour": 21}
                    | dict.fromkeys(["DD", "FH", "T", "U", "P", "Q", "RH"], 1)
                ]
            ),
        ),
    ],
)
def test_knmi_columns_that_are_absent_are_named(folder, caplog, name, text):
    (folder / name).write_text(text, "utf-8-sig")
    assert np.isfinite(load_archive([folder], FIRST, LAST).weather).any()
    assert f"In {name}: there is no column FX (gust), N (cloud)." in caplog.text


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig", "utf-16"])
def test_accents_survive_every_usual_encoding(tmp_path, encoding):
    named = replace(HISTORY, stations=tuple(replace(s, name="Fryslân-Ariënsstraat") for s in HISTORY.stations))
    (tmp_path / "2023_NO2.csv").write_text(wide_text(named, "NO2"), encoding)
    assert load_archive([tmp_path], FIRST, LAST).stations == named.stations


@pytest.mark.parametrize("order", list(permutations(["NO2", "O3", "PM10"])))
def test_a_stations_kind_does_not_follow_the_order_of_the_files(tmp_path, order):
    for number, pollutant in enumerate(order):
        kind = {"NO2": "rural", "O3": "urban", "PM10": "traffic"}[pollutant]
        said = replace(HISTORY, stations=tuple(replace(station, kind=kind) for station in HISTORY.stations))
        (tmp_path / f"{number}.csv").write_text(wide_text(said.between(FIRST, LAST - 2 + number), pollutant))
    assert {station.kind for station in load_archive([tmp_path], FIRST, LAST).stations} == {"rural"}


def test_several_folders_combine(folder, tmp_path_factory):
    other = tmp_path_factory.mktemp("other")
    (other / "ozone.csv").write_text(long_text(HISTORY, "O3"), "utf-8")
    np.testing.assert_array_equal(load_archive([folder, other], FIRST, LAST).air[..., :2], HISTORY.air[..., :2])


def test_an_empty_period_says_what_the_files_cover(folder):
    with pytest.raises(ArchiveError, match="cover 2023-03-01T20:00:00Z to 2023-03-02T00:00:00Z"):
        load_archive([folder], LAST + 1, LAST + 9)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ArchiveError, match=r"no folder .*typo"):
        load_archive([tmp_path / "typo"], FIRST, LAST)


def test_a_cut_zip_is_named(folder):
    (folder / "uurgeg_260_2021-2030.zip").write_bytes(b"PK\3\4 and no more")
    with pytest.raises(ArchiveError, match=r"uurgeg_260_2021-2030\.zip: it is damaged"):
        load_archive([folder], FIRST, LAST)


def test_an_endless_period_is_refused(folder):
    with pytest.raises(InputError, match="40 years"):
        load_archive([folder], *parse_period("1970-01-01", "2200-01-01"))


SAMPLES = [
    WIDE,
    *map(str.encode, (long_text(HISTORY, "O3"), knmi_text(HISTORY, 260), locations_text(HISTORY.stations))),
]


@given(
    st.sampled_from(SAMPLES), st.integers(0, 900), st.integers(0, 9), st.text(';,"\n\r#.-:0123456789 e\0', max_size=4)
)
def test_a_damaged_file_gives_a_named_error_or_leaves_other_files_values(tmp_path_factory, sample, at, cut, insert):
    folder, at = tmp_path_factory.mktemp("damaged"), at % len(sample)
    (folder / "a.csv").write_bytes(sample[:at] + insert.encode() + sample[at + cut :])
    (folder / "b.csv").write_text(wide_text(HISTORY, "PM10"), "latin-1")
    with contextlib.suppress(ArchiveError):
        loaded = load_archive([folder], FIRST, LAST).select(HISTORY.codes)
        np.testing.assert_array_equal(loaded.air[..., 2], HISTORY.air[..., 2])


# Loads each folder with 400 MiB to spare, and prints the refusal.
UNDER_A_CAP = """
import pathlib, resource, sys
from smogcast.archives.loading import load_archive
from smogcast.support.errors import ArchiveError
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 400 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for folder in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        load_archive([folder], int(sys.argv[2]), int(sys.argv[2]) + 24)
    except ArchiveError as error:
        print(folder.name, "|", error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    def place(refusal, name="2023_NO2.csv"):
        (tmp_path / refusal).mkdir()
        return tmp_path / refusal / name

    def stations(count):
        header = "Component;Begindatumtijd;Einddatumtijd" + "".join(f";NL{n:05}" for n in range(count))
        return f"{header}\nNO2;20230301 21:00;20230301 22:00{';1' * count}\n"

    for path, start, size in [
        (place("larger than 1024 MiB"), WIDE, 2**30 + 1),
        (place("larger than 64 MiB", "reply.json"), b'[{"station_code": 260, "hour": 1}', 2**26 + 1),
        (place("no RIVM or KNMI header"), b"", 2**33),
    ]:
        path.write_bytes(start)
        os.truncate(path, size)
    with zipfile.ZipFile(place("200 times its size", "2023.zip"), "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("2023_NO2.csv", WIDE + b"\n" * 2**24)
    with zipfile.ZipFile(place("unusual compression", "2023.zip"), "w", zipfile.ZIP_BZIP2) as zipped:
        zipped.writestr("2023_NO2.csv", WIDE)
    place("endless line").write_bytes(WIDE + b"1" * 2**20)
    place("over 2000 stations").write_text(stations(2001))
    place("over 5000 columns").write_text(stations(5001))

    command = [sys.executable, "-c", UNDER_A_CAP, tmp_path, str(FIRST)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len(lines) == 8
    for expected, message in (line.split(" | ") for line in lines):
        assert expected in message.replace(f"/{expected}/", "")


def test_a_typed_point_or_control_character_changes_nothing(folder):
    clean = load_archive([folder], FIRST, LAST)
    (folder / "2023_NO2.csv").write_bytes(
        WIDE.replace(b";uur;", b";Uur.;", 1).replace(b"Simulated 1", b"Simulated\xa01\x1b")
    )
    loaded = load_archive([folder], FIRST, LAST)
    assert loaded.stations == clean.stations
    np.testing.assert_array_equal(loaded.air, clean.air)


def test_a_separator_in_the_first_lines_remark_shifts_no_stations_facts(folder):
    (folder / "2023_NO2.csv").write_bytes(WIDE.replace(b"Bron;simulated", b"Bron;simulated; not measured", 1))
    assert load_archive([folder], FIRST, LAST).stations == HISTORY.stations
