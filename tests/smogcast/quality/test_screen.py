from dataclasses import replace

import numpy as np
import pytest

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, parse_hour
from smogcast.core.points import Station
from smogcast.core.quantities import POLLUTANTS
from smogcast.quality import screen as screening
from smogcast.quality.screen import CONTEXT_HOURS, screen

NIGHT, SMOG, NEW_YEAR = map(parse_hour, ("2040-11-15T02:00Z", "2040-07-25T14:00Z", "2040-12-31T23:00Z"))
JITTER = np.random.default_rng(0).normal(0, 0.3, 400).round(2)


def air_around(hour, stations=12):
    return simulated_history(hour - 5 * DAY, hour + 20 * DAY, stations, episode_at=SMOG)


def changed(history, hour, station=0, **series):
    air = history.air.copy()
    for name, values in series.items():
        air[hour - history.first :, station, POLLUTANTS.index(name)][: len(values)] = values
    return replace(history, air=air)


def verdicts(history, hour):
    return {found.hour - hour: found.reason for found in screen(history).set_aside()}


@pytest.mark.parametrize("hour", [NIGHT, SMOG])
@pytest.mark.parametrize("stations", [1, 3, 40])
def test_sound_air_is_believed_at_once(hour, stations):
    screened = screen(air_around(hour, stations))
    assert not screened.set_aside()
    assert not screened.believed.confirmed_later[1:].any()


@pytest.mark.parametrize("stations", [1, 12])
@pytest.mark.parametrize(("name", "value"), [("O3", 400), ("O3", 189), ("PM10", 900), ("PM25", 300), ("NO2", 450)])
def test_a_lone_extreme_is_set_aside_and_the_original_is_kept(name, value, stations):
    screened = screen(changed(air_around(NIGHT, stations), NIGHT, **{name: [value]}))
    [found] = screened.set_aside()
    assert (found.station, found.pollutant, found.hour, found.value, found.reason) == (
        "NL90001",
        name,
        NIGHT,
        value,
        "lone",
    )
    assert np.isnan(screened.believed.air).sum() == 1


@pytest.mark.parametrize(
    ("hour", "series", "expected"),
    [
        (NIGHT, {"O3": [700, -70]}, {0: "impossible", 1: "impossible"}),
        (NIGHT, {"O3": [400, 380]}, {0: "lone", 1: "lone"}),
        (NIGHT, {"PM10": [900, 20, 900]}, {0: "lone", 2: "lone"}),
        (NIGHT, {"PM10": [np.nan] * 9 + [900]}, {9: "lone"}),
        (SMOG, {"O3": [0, 0.4, -0.2]}, {0: "zeroed", 1: "zeroed", 2: "zeroed"}),
        (SMOG, {"O3": [30]}, {0: "lone"}),
        (SMOG, {"PM25": [0, 0]}, {0: "zeroed", 1: "zeroed"}),
        (NIGHT, {"PM10": [20, 350, 20], "PM25": [8, 40, 8]}, {}),
        (NIGHT, {"PM10": [20, 350, 20], "PM25": [8, 14, 8]}, {1: "lone"}),
        (NIGHT, {"PM10": [20, 250, 250], "PM25": [8, 8, 25]}, {1: "lone", 2: "lone"}),
        (NIGHT, {"PM10": [20, 1500, 20], "PM25": [8, 40, 8]}, {1: "lone"}),
        (NIGHT, {"PM10": [-0.25], "NO2": [5, 5, 5]}, {}),
    ],
)
def test_faults_get_their_reason(hour, series, expected):
    assert verdicts(changed(air_around(hour), hour, **series), hour) == expected


def test_zeros_are_caught_without_neighbours_and_when_all_stations_send_them():
    alone, network = air_around(SMOG, 1), air_around(SMOG)
    assert set(verdicts(changed(alone, SMOG, O3=[0, 0]), SMOG)) == {0, 1}
    assert len(screen(changed(network, SMOG, slice(None), O3=[[0]])).set_aside()) == 12


@pytest.mark.parametrize("name", POLLUTANTS)
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_an_instrument_stuck_high_is_never_believed(name, gaps, noise):
    values = 250 + noise * JITTER
    values[2::3] += np.nan if gaps else 0
    found = verdicts(changed(air_around(NIGHT), NIGHT, **{name: values}), NIGHT)
    assert list(found) == np.flatnonzero(~np.isnan(values)).tolist()
    assert {reason for hour, reason in found.items() if hour > 8} == {"stuck"}


def test_an_instrument_stuck_at_an_everyday_value_is_set_aside_from_its_seventh_hour():
    assert verdicts(changed(air_around(NIGHT), NIGHT, NO2=[17] * DAY), NIGHT) == dict.fromkeys(range(6, DAY), "stuck")


@pytest.mark.parametrize("name", POLLUTANTS)
def test_a_dead_instrument_is_set_aside_within_a_day_and_stays_so(name):
    found = verdicts(changed(air_around(NIGHT), NIGHT, **{name: JITTER}), NIGHT)
    assert {found.get(hour) for hour in range(DAY, len(JITTER))} == {"dead"}
    assert max(found) < len(JITTER)


def test_a_fire_waits_one_hour_and_is_then_believed_whole():
    history = changed(air_around(NIGHT), NIGHT, PM10=[400, 900, 650, 200])
    assert verdicts(history.between(history.first, NIGHT), NIGHT) == {0: "unconfirmed"}
    screened = screen(history)
    assert not screened.set_aside()
    assert np.argwhere(screened.believed.confirmed_later).tolist() == [[NIGHT - history.first, 0, 2]]


@pytest.mark.parametrize(
    ("hour", "station", "series"),
    [
        (NIGHT, 0, {"PM10": [900], "PM25": [700]}),
        (NIGHT, slice(2), {"PM10": [[600, 400]]}),
        (NEW_YEAR, 0, {"PM10": [1800]}),
    ],
    ids=["the other pollutant", "a neighbour", "fireworks"],
)
def test_an_extreme_with_a_witness_does_not_wait(hour, station, series):
    stations = [Station(f"NL9000{n}", "", 52, 5 + n / 20) for n in range(1, 6)]
    history = changed(air_around(hour, stations), hour, station, **series)
    assert not verdicts(history.between(history.first, hour), hour)


def test_stations_without_coordinates_and_empty_histories_are_screened():
    history = changed(air_around(NIGHT, [Station(f"X{n}") for n in range(5)]), NIGHT, O3=[400, 380])
    assert set(verdicts(history, NIGHT)) == {0, 1}
    for empty in history.select([]), history.between(0, 0), history.between(NIGHT, NIGHT - 1):
        assert screen(empty).believed.air.shape == empty.air.shape


@pytest.fixture(scope="module")
def troubled():
    history, random = simulated_history(SMOG - 6 * DAY, SMOG + 3 * DAY, 8, episode_at=SMOG), np.random.default_rng(1)
    for _ in range(120):
        hours, level = random.choice([1, 1, 2, 3, 8, 40]), random.choice([np.nan, 0, 0, 40, 250, 500])
        values = level + random.choice([0, 0.3, level / 4]) * random.standard_normal(hours)
        start = int(random.integers(history.first, history.last))
        history = changed(
            history, start, random.integers(8), **{random.choice(POLLUTANTS): values[: history.last - start]}
        )
    return history


def test_hindsight_gives_what_a_daemon_knew_at_each_hour_from_its_context_alone(troubled):
    whole = screen(troubled).believed
    assert whole.confirmed_later.sum() > 3
    for hour in range(troubled.first + CONTEXT_HOURS + 2, troubled.last):
        live = screen(troubled.between(hour - CONTEXT_HOURS - 2, hour)).believed
        np.testing.assert_array_equal(live.air[-3:], whole.known_at(hour, 3).air)


def test_the_verdicts_do_not_depend_on_the_pieces(troubled, monkeypatch):
    whole = screen(troubled)
    monkeypatch.setattr(screening, "_BLOCK_HOURS", 17)
    np.testing.assert_array_equal(screen(troubled).reasons, whole.reasons)
    np.testing.assert_array_equal(screen(troubled).believed.confirmed_later, whole.believed.confirmed_later)


def test_a_stuck_instrument_that_twitches_is_not_believed_when_it_sticks_again():
    found = verdicts(changed(air_around(NIGHT), NIGHT, PM10=[250] * 10 + [125] + [250] * 3), NIGHT)
    assert [found[hour] for hour in (11, 12, 13)] == ["stuck"] * 3
