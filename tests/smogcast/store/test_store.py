import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import end_of
from smogcast.core.points import MAX_STATIONS, Station
from smogcast.core.quantities import POLLUTANTS, WEATHER
from smogcast.core.tables import air_grid, air_rows, weather_rows
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.inputs.weather_noise import forecast_from_measured
from smogcast.store import BACKUP_NAME, NEVER, STORE_NAME, DamagedStoreError, RunState, Store
from smogcast.store.database import UPGRADE_BACKUP_NAME
from smogcast.store.measurements import FORECAST_STEPS
from smogcast.support.errors import StoreError

NOW = 470_000
DE_BILT = 2


def air(*rows):
    return air_rows(rows)


def weather(hour, **values):
    return weather_rows([(260, hour, *(values.get(name, np.nan) for name in WEATHER))])


def ozone(store, hour=NOW):
    return float(store.history(hour, hour, ["A"]).select(["A"]).air[0, 0, POLLUTANTS.index("O3")])


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, durable=False) as opened:
        opened.add_stations([Station("A")])
        yield opened


def fill(store):
    store.add_air(air(*(("A", "O3", NOW - age, 50.0) for age in range(2000))), NOW)


def test_a_revised_value_replaces_the_old_one_and_arrives_anew(store):
    assert store.add_air(air(("A", "O3", NOW, 50.0), ("A", "NO2", NOW, 9.0)), NOW + 1) == 2
    assert store.add_air(air(("A", "O3", NOW, 55.0), ("A", "NO2", NOW, 9.0)), NOW + 5) == 1
    assert ozone(store) == 55
    assert store.delays(store.history(NOW, NOW))[0, 0].tolist() == [1, 5, NEVER, NEVER]


@pytest.mark.parametrize("value", [float("nan"), -999.0, 1e9])
def test_a_value_that_the_provider_withdraws_goes_and_the_others_stay(store, value):
    store.add_air(air(("A", "O3", NOW, 250.0), ("A", "NO2", NOW, 9.0)), NOW)
    assert [store.add_air(air(("A", "O3", NOW, value)), NOW + 1) for _ in range(2)] == [1, 0]
    assert np.isnan(ozone(store))
    assert store.delays(store.history(NOW, NOW))[0, 0].tolist() == [0, NEVER, NEVER, NEVER]
    store.add_air(air(("A", "NO2", NOW, value)), NOW + 1)
    assert store.span() is None


def test_a_withdrawn_observation_makes_way_for_the_modelled_weather(store):
    store.add_weather(weather(NOW, temperature=45.0, rain=1.0), weather(NOW, temperature=12.0), NOW)
    assert store.add_weather(weather(NOW, temperature=-999.0, rain=np.nan), weather_rows(), NOW) == 1
    held = dict(zip(WEATHER, store.history(NOW, NOW).weather[0, DE_BILT].tolist(), strict=True))
    assert (held["temperature"], held["rain"]) == (12, 1)


def test_an_hour_that_has_not_ended_is_not_kept(store):
    store.add_air(air(("A", "O3", NOW + 1, 50.0)), NOW)
    store.add_weather(weather(NOW + 1, temperature=9.0), weather_rows(), NOW)
    assert store.span() is None
    assert np.isnan(store.history(NOW, NOW + 1).weather).all()


ROWS = st.tuples(st.sampled_from("CAB"), st.sampled_from(POLLUTANTS), st.integers(NOW - 3, NOW), st.integers(0, 200))


@given(st.lists(st.lists(ROWS, min_size=1, max_size=6), min_size=1, max_size=5))
def test_any_polls_give_the_grid_of_their_rows_as_stations_come(tmp_path_factory, polls):
    with Store(tmp_path_factory.mktemp("state"), durable=False) as store:
        for rows in polls:
            store.add_stations(Station(row[0]) for row in rows)
            store.add_air(air(*rows), NOW)
        rows = [row for poll in polls for row in poll]
        codes = sorted({row[0] for row in rows})
        held = store.history(NOW - 3, NOW)
    assert held.codes == codes
    np.testing.assert_array_equal(held.air, air_grid(air(*rows), codes, NOW - 3, NOW))


def test_observed_weather_wins_value_by_value_whichever_came_first(store):
    store.add_weather(weather(NOW, temperature=10.0), weather_rows(), NOW)
    store.add_weather(weather_rows(), weather(NOW, temperature=12.0, rain=1.0, cloud=3.0), NOW)
    store.add_weather(weather(NOW, rain=0.0), weather_rows(), NOW)
    held = dict(zip(WEATHER, store.history(NOW, NOW).weather[0, DE_BILT].tolist(), strict=True))
    assert (held["temperature"], held["rain"], held["cloud"]) == (10, 0, 3)


def test_each_weather_forecast_stays_as_it_was_issued(store):
    history = simulated_history(NOW, NOW + 26, 1)
    issued = {hour: forecast_from_measured("noisy", history, hour) for hour in (NOW, NOW + 1)}
    for hour, forecast in issued.items():
        store.keep_weather_forecast(hour, forecast)
    kept = store.weather_forecasts(NOW, NOW + 1)
    for hour, forecast in issued.items():
        assert kept[hour].kind == "noisy"
        np.testing.assert_allclose(kept[hour].values / FORECAST_STEPS, forecast.values / FORECAST_STEPS, atol=0.501)


def test_a_weather_forecast_of_fewer_leads_and_sites_is_padded(store):
    store.keep_weather_forecast(NOW, WeatherForecast("forecast", np.ones((5, 2, len(WEATHER)), np.float32)))
    values = store.weather_forecasts(NOW, NOW)[NOW].values
    assert values.shape == WeatherForecast.none().values.shape
    assert values[:5, :2].sum() == np.nansum(values) == np.isfinite(values).sum() == 10 * len(WEATHER)


def test_the_run_state_is_typed_and_changes_field_by_field(store):
    assert store.run_state() == RunState()
    store.update_run_state(mode="live", reached=NOW, last_success=end_of(NOW))
    store.update_run_state(reached=NOW + 1, last_success=None)
    assert store.run_state() == RunState(mode="live", reached=NOW + 1, last_success=end_of(NOW))


def test_a_bare_station_record_erases_no_facts(store):
    store.add_stations([Station("A", "Park", 52.0, 5.0, "urban"), Station("A", "Garden")])
    assert store.stations() == [Station("A", "Garden", 52.0, 5.0, "urban")]


def test_the_station_count_is_bounded(store):
    store.add_stations(Station(f"S{n}") for n in range(MAX_STATIONS + 50))
    assert len(store.stations()) == MAX_STATIONS


def test_forgetting_keeps_the_rest(store):
    fill(store)
    store.forget_before(NOW - 10)
    assert store.span() == (NOW - 10, NOW)


def test_a_failed_transaction_leaves_nothing(store):
    def fail_halfway():
        with store.transaction():
            store.add_air(air(("A", "O3", NOW, 50.0)), NOW)
            store.notes("feeds")["asked"] = "yes"
            raise KeyError

    with pytest.raises(KeyError):
        fail_halfway()
    assert (store.span(), dict(store.notes("feeds"))) == (None, {})


def test_a_second_writer_is_refused_and_a_reader_is_not(store, tmp_path):
    with pytest.raises(StoreError, match="already running"):
        Store(tmp_path)
    with Store(tmp_path, read_only=True) as reader:
        store.add_air(air(("A", "O3", NOW, 50.0)), NOW)
        assert ozone(reader) == 50
        with pytest.raises(StoreError):
            reader.forget_before(NOW + 1)


def test_reading_makes_no_store(tmp_path):
    with pytest.raises(StoreError, match="no store"):
        Store(tmp_path, read_only=True)
    assert not list(tmp_path.iterdir())


def test_a_migration_runs_once_and_keeps_the_rows(store):
    steps = ["CREATE TABLE pets (name); INSERT INTO pets VALUES ('cat')", "ALTER TABLE pets ADD age DEFAULT 3"]
    for known in (steps[:1], steps, steps):
        store.declare("pets", known)
    assert store.connection.execute("SELECT * FROM pets").fetchall() == [("cat", 3)]


def test_an_upgrade_first_backs_up_every_part_as_it_was(store, tmp_path):
    first = {part: f"CREATE TABLE {part} (name); INSERT INTO {part} VALUES ('a;b')" for part in ("cats", "dogs")}
    for part, step in first.items():
        store.declare(part, [step])
    assert not (tmp_path / UPGRADE_BACKUP_NAME).exists()
    store.close()
    for part, step in first.items():
        with Store(tmp_path) as upgraded:
            upgraded.declare(part, [step, f"DELETE FROM {part}"])
    with closing(sqlite3.connect(tmp_path / UPGRADE_BACKUP_NAME)) as backup:
        assert backup.execute("SELECT * FROM cats, dogs").fetchall() == [("a;b", "a;b")]


def test_a_reader_upgrades_only_its_own_copy(store, tmp_path):
    steps = ["CREATE TABLE pets (name)", lambda db: db.execute("INSERT INTO pets VALUES ('cat')")]
    store.declare("pets", steps[:1])
    with Store(tmp_path, read_only=True) as reader, reader.transaction():
        reader.declare("pets", steps)
        assert reader.connection.execute("SELECT * FROM pets").fetchall() == [("cat",)]
        with pytest.raises(StoreError):
            reader.forget_before(NOW)
    assert store.connection.execute("SELECT * FROM pets").fetchall() == []


def test_a_failed_migration_changes_nothing(store):
    with pytest.raises(sqlite3.OperationalError):
        store.declare("pets", ["CREATE TABLE pets (name); NONSENSE"])
    store.declare("pets", ["CREATE TABLE pets (name, age)"])
    assert store.connection.execute("SELECT age FROM pets").fetchall() == []


@pytest.mark.parametrize("read_only", [False, True])
def test_a_newer_schema_is_refused_and_left_alone(store, tmp_path, read_only):
    store.close()
    with closing(sqlite3.connect(tmp_path / STORE_NAME)) as db, db:
        db.execute("UPDATE schema_versions SET version = 99 WHERE part = 'measurements'")
    before = (tmp_path / STORE_NAME).read_bytes()
    with pytest.raises(StoreError, match="newer Smogcast"):
        Store(tmp_path, read_only=read_only)
    assert (tmp_path / STORE_NAME).read_bytes() == before


DAMAGE = {
    "empty": lambda content: b"",
    "one byte": lambda content: content[:1],
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "zeroed inside": lambda content: content[:40960] + bytes(16384) + content[57344:],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("backed_up", [True, False])
def test_a_damaged_store_is_kept_aside_and_the_backup_restored(store, tmp_path, damage, backed_up):
    fill(store)
    if backed_up:
        store.back_up()
    store.close()
    damaged = DAMAGE[damage]((tmp_path / STORE_NAME).read_bytes())
    (tmp_path / STORE_NAME).write_bytes(damaged)
    with Store(tmp_path) as recovered:
        assert recovered.span() == ((NOW - 1999, NOW) if backed_up else None)
    assert [file.read_bytes() for file in tmp_path.glob("store.damaged-*.sqlite")] == [damaged]


def test_damage_never_reaches_the_backup(store, tmp_path):
    fill(store)
    store.back_up()
    backup = (tmp_path / BACKUP_NAME).read_bytes()
    store.connection.executescript("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory")
    (tmp_path / STORE_NAME).write_bytes(DAMAGE["zeroed inside"]((tmp_path / STORE_NAME).read_bytes()))
    with pytest.raises(DamagedStoreError):
        store.back_up()
    assert (tmp_path / BACKUP_NAME).read_bytes() == backup
    store.repair()
    assert store.span() == (NOW - 1999, NOW)


def test_a_full_disk_is_named_and_passes(store):
    store.connection.execute("PRAGMA max_page_count = 12")
    with pytest.raises(StoreError, match="disk is full"):
        fill(store)
    store.connection.execute("PRAGMA max_page_count = 100000")
    fill(store)
    assert store.span() == (NOW - 1999, NOW)


def test_a_file_for_a_folder_is_named(tmp_path):
    (tmp_path / "state").touch()
    with pytest.raises(StoreError, match="Cannot use the state folder"):
        Store(tmp_path / "state")
