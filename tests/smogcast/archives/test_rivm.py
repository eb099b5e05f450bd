import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smogcast.archives.loading import load_archive
from smogcast.archives.simulation import simulated_history
from smogcast.core.catalogue import catalogue_stations
from smogcast.core.hours import parse_hour, parse_period
from smogcast.core.points import Station
from smogcast.support.errors import ArchiveError
from tests.support import needs
from tests.support.archive_files import locations_text, long_text, series_text, wide_text, write_archive

FIRST, LAST = parse_period("2023-03-01T18:00", "2023-03-02T06:00")
HISTORY = simulated_history(FIRST, LAST, 4)
HISTORY.air[2, 0], HISTORY.air[3, 1], HISTORY.air[4, 2, 2:] = np.nan, -0.25, 1800.5
WIDE = wide_text(HISTORY, "PM25")
HEADER = "Component;Bep.periode;Eenheid;Begindatumtijd;Einddatumtijd"


def load(folder, files, first=FIRST, last=LAST):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return load_archive([folder], first, last)


def one_row(cells, codes="NL90001", times="20230301 20:00;20230301 21:00", lead="NO2;uur;µg/m³"):
    return f"{HEADER};{codes}\n{lead};{times};{cells}\n"


def resaved(text, **options):
    table = pd.read_csv(io.StringIO(text), sep=";", skiprows=5)
    return table.to_csv(**options)


def test_an_archive_across_new_year_reads_back(tmp_path):
    history = simulated_history(*parse_period("2020-12-31", "2021-01-01"), 5)
    loaded = load_archive([write_archive(history, tmp_path)], history.first, history.last)
    assert loaded.stations == history.stations
    np.testing.assert_array_equal(loaded.air, history.air)
    np.testing.assert_allclose(loaded.weather, history.weather, rtol=1e-6)


@pytest.mark.parametrize(
    ("times", "utc_end"),
    [
        ("20230115 13:00;20230115 14:00", "2023-01-15T13:00"),
        ("20230715 13:00;20230715 14:00", "2023-07-15T13:00"),
        ("20230326 02:00;20230326 03:00", "2023-03-26T02:00"),
        ("2023-07-15T13:00:00+01:00;2023-07-15T14:00:00+01:00", "2023-07-15T13:00"),
        ("2023-07-15T13:00:00+02:00;2023-07-15T14:00:00+02:00", "2023-07-15T12:00"),
        ("2023-07-15 13:00:00Z;2023-07-15 14:00:00Z", "2023-07-15T14:00"),
        ("15-7-2023 12:59:59;15-7-2023 14:00:00", "2023-07-15T13:00"),
    ],
)
def test_an_hour_is_named_by_its_end_in_utc(tmp_path, times, utc_end):
    hour = parse_hour(utc_end)
    loaded = load(tmp_path, {"a.csv": one_row("7", times=times)}, hour - 1, hour + 1)
    np.testing.assert_array_equal(loaded.air[:, 0, 0], [np.nan, 7, np.nan])


SAVED_AS = {
    "long": long_text(HISTORY, "PM25"),
    "long with a byte order mark": "\ufeff" + long_text(HISTORY, "PM25").split("#\n")[1],
    "latin-1": WIDE.encode("latin-1"),
    "pandas": resaved(WIDE),
    "tabs": resaved(WIDE, sep="\t", index=False),
    "decimal commas": resaved(WIDE, sep=";", decimal=",", index=False),
    "quoted decimal commas": resaved(WIDE, decimal=",", index=False),
    "upper case": WIDE.upper(),
    "title and empty rows": "My export\n\n" + WIDE.replace("\r\n", "\r\n;;;;;;;;\r\n\r\n") + "Source: RIVM",
    "pasted twice": resaved(WIDE, index=False) * 2,
    "thousands mark": WIDE.replace("1800.5", "1,800.5"),
    "day first": wide_text(HISTORY, "PM25", "%d-%m-%Y %H:%M"),
    "month first": wide_text(HISTORY, "PM25", "%m/%d/%y %I:%M %p"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_resaved_file_gives_the_same_values(tmp_path, form):
    loaded = load(tmp_path, {"export.csv": SAVED_AS[form]})
    assert loaded.codes == HISTORY.codes
    np.testing.assert_array_equal(loaded.air[..., 3], HISTORY.air[..., 3])


@pytest.mark.parametrize("codes", ["NL90001;NL90001", "NL90001;NL90001.1"])
@pytest.mark.parametrize(("cells", "value"), [("5;", 5), (";6", 6), ("5;6", 6), ("5;-999", 5)])
def test_a_stations_columns_merge(tmp_path, codes, cells, value):
    loaded = load(tmp_path, {"a.csv": one_row(cells, codes)})
    assert loaded.codes == ["NL90001"]
    assert np.nanmax(loaded.air) == value


@pytest.mark.parametrize("cell", ["-999", "null", "n/a", "-", "#DIV/0!", "1e300", ""])
def test_codes_are_missing_values(tmp_path, cell):
    assert load(tmp_path, {"a.csv": one_row(f"{cell};3", "NL90001;NL90002")}).codes == ["NL90002"]


def test_only_hourly_rows_of_our_pollutants_count(tmp_path):
    text = long_text(HISTORY, "O3")
    others = {"b.csv": text.replace(";uur;", ";dag;"), "c.csv": text.replace(";O3;", ";SO2;")}
    loaded = load(tmp_path, {"a.csv": WIDE, **others})
    assert np.isnan(loaded.air[..., :3]).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no RIVM or KNMI header"),
        ("<html>Service unavailable</html>", "no RIVM or KNMI header"),
        (WIDE.encode("cp500", "replace"), "save it as plain CSV"),
        (f"{HEADER};NL90001\n", "a header but no rows"),
        (WIDE[:-15], "line 19: the file stops in the middle"),
        (WIDE[:700] + "\0" * 50 + WIDE[750:], "zero bytes"),
        (one_row("1.2.3"), "line 2: '1.2.3' is not a number"),
        (one_row("1,894;2.5", "NL90001;NL90002"), "'1,894' has a comma"),
        (one_row("1;2"), "more cells than the header"),
        (one_row('"1'), "quotation mark"),
        (one_row("1", times="01-03-2023 20:00;01-03-2023 21:00"), "may have the day or the month first"),
        (one_row("1", times="44986.83;44986.88"), "not a date"),
        (one_row("1", times="20:00;21:00"), "not a date"),
        (one_row("1", times="0001-01-01 00:00;0001-01-01 01:00"), "not a date"),
        (one_row("1", times="20230301 20:00;20230301 22:00"), "not one hour after"),
        (one_row("1", lead="NO2;uur;ppb"), "'ppb' is not the unit"),
        (one_row("1", lead="NO2;uur;mg/m³"), "is not the unit"),
        (one_row("1", lead="NO2;dag;µg/m³"), "no hourly rows"),
        (one_row("1", codes="Breukelen"), "no column has a station code"),
        (one_row("1") + one_row("2", codes="NL90002"), "line 3: a second table"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_broken_file_is_named_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ArchiveError, match=rf"2023_NO2\.csv.*{cause}"):
        load(tmp_path, {"2023_NO2.csv": text})


@pytest.mark.parametrize(
    ("validated", "provisional"),
    [
        ("a/2023_O3.csv", "b/2023_03_O3.csv"),
        ("b/2023_O3.csv", "a/2023_03_O3.csv"),
        ("Vastgesteld-jaar/mine.csv", "Voorlopig-jaar/2023_O3.csv"),
    ],
)
def test_validated_data_wins_and_its_rejected_hours_stay_missing(tmp_path, validated, provisional):
    checked = HISTORY.between(FIRST, LAST - 2).select(HISTORY.codes[:3])
    unchecked = replace(HISTORY, air=np.full_like(HISTORY.air, 99))
    loaded = load(tmp_path, {validated: long_text(checked, "O3"), provisional: long_text(unchecked, "O3")})
    expected = unchecked.air[..., 1].copy()
    expected[:-2, :3] = checked.air[..., 1]
    np.testing.assert_array_equal(loaded.air[..., 1], expected)


def test_zipped_long_files_take_their_facts_from_the_lists(tmp_path):
    with zipfile.ZipFile(tmp_path / "2023_03.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("2023_03_PM25.csv", long_text(HISTORY, "PM25"))
        zipped.writestr("__MACOSX/._2023_03_PM25.csv", "\0\5")
        with zipped.open(zipfile.ZipInfo(""), "w") as nameless:  # as in a damaged zip
            nameless.write(b"?")
    elsewhere = Station("NL233AA", "Another network", 51.3, 3.5)
    lists = {"a.csv": locations_text([*HISTORY.stations, elsewhere]), "b.csv": series_text(HISTORY.stations)}
    loaded = load(tmp_path, lists)
    assert loaded.stations == HISTORY.stations
    np.testing.assert_array_equal(loaded.air[..., 3], HISTORY.air[..., 3])


def test_the_newest_files_facts_win(tmp_path):
    older = replace(HISTORY, stations=tuple(replace(s, name="Old", kind="traffic") for s in HISTORY.stations))
    loaded = load(tmp_path, {"a.csv": WIDE, "b.csv": wide_text(older.between(FIRST, LAST - 1), "O3")})
    assert loaded.stations == HISTORY.stations


def test_facts_come_from_another_year_when_the_file_has_none(tmp_path):
    earlier = simulated_history(*parse_period("2019-05-01", "2019-05-01"), HISTORY.stations)
    loaded = load(tmp_path, {"2023_PM25.csv": resaved(WIDE), "2019_O3.csv": wide_text(earlier, "O3")})
    assert loaded.stations == HISTORY.stations


def test_facts_come_from_the_catalogue_last(tmp_path):
    known = catalogue_stations()[0]
    loaded = load(tmp_path, {"a.csv": one_row("1;2", f"{known.code};NL99999")})
    assert loaded.stations == (known, Station("NL99999"))


@given(
    values=st.lists(st.one_of(st.just(np.nan), st.integers(-5000, 60000)), min_size=6, max_size=6).filter(
        lambda values: not np.isnan(values).all()
    ),
    first=st.integers(parse_hour("2000-01-01"), parse_hour("2040-01-01")),
    write=st.sampled_from([long_text, wide_text, lambda *args: wide_text(*args, "%Y%m%d %H:%M")]),
)
def test_any_values_at_any_time_read_back(tmp_path_factory, values, first, write):
    history = replace(HISTORY.select(["NL90001"]).between(FIRST, FIRST + 5), first=first)
    history.air[:, 0, 1] = np.array(values) / 100
    files = {"a.csv": write(history, "O3"), "b.csv": WIDE}
    loaded = load(tmp_path_factory.mktemp("any"), files, first, first + 5)
    np.testing.assert_array_equal(loaded.air[:, 0, 1], history.air[:, 0, 1])


def test_the_recorded_files():
    day = load_archive([needs.shared("feeds/replies/rivm-bulk")], *parse_period("2021-03-27T00:00", "2021-03-29"))
    measured = np.flatnonzero(np.isfinite(day.air).any(axis=(1, 2))) + day.first
    assert measured.tolist() == list(range(parse_hour("2021-03-28T00:00"), measured[-1] + 1))
    assert all(station.latitude and station.name for station in day.stations)
    assert {"urban", "rural", "traffic", "industrial"} <= {station.kind for station in day.stations}


def test_a_real_day():
    day = load_archive([needs.shared("data")], *parse_period("2023-09-09", "2023-09-09"))
    assert len(day.stations) > 80
    assert 180 < np.nanmax(day.air[..., 1]) < 240
    assert 12 <= np.nanmean(day.air[..., 1], axis=1).argmax() <= 16
    assert np.nanmean(day.weather[..., 6], axis=1).argmax() == 12
