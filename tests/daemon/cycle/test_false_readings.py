"""Faults that once raised or ended alerts, in real air and in a simulated twin of it."""

import numpy as np
import pytest

from smogcast.archives.loading import load_archive
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, parse_hour
from smogcast.model.runner import Model
from smogcast.quality.screen import screen
from tests.support.needs import shared
from tests.support.watching import watch, with_readings

NIGHT, SMOG = parse_hour("2019-11-15T02:00Z"), parse_hour("2019-07-25T13:00Z")
O3 = 1


@pytest.fixture(scope="module")
def model():
    return Model()


@pytest.fixture(scope="module", params=["real", "simulated"])
def air(request):
    """Gives the weeks around an hour, and a station that measures everything."""
    span = SMOG - 30 * DAY, NIGHT + 30 * DAY
    real = request.param == "real"
    history = load_archive([shared("data")], *span) if real else simulated_history(*span, 12, episode_at=SMOG)
    return lambda hour: (history.between(hour - 30 * DAY, hour + 30 * DAY), "NL10641" if real else "NL90001")


def watched(model, history, code, first, hours):
    return list(watch(model, screen(history).believed, code, first, first + hours - 1))


def events(course):
    return [(event.kind, event.alert.rule.name) for _, _, happened in course for event in happened]


@pytest.mark.parametrize(("name", "values"), [("O3", [400]), ("PM10", [900]), ("O3", [250] * 9)])
def test_false_extremes_raise_no_alert_and_hardly_move_the_forecast(model, air, name, values):
    history, code = air(NIGHT)
    sound, faulty = (
        watched(model, one, code, NIGHT, len(values) + 1)
        for one in (history, with_readings(history, code, name, NIGHT, values))
    )
    assert events(faulty) == events(sound)
    assert np.nanmax(np.abs(faulty[0][0].mean - sound[0][0].mean)) < 10


def test_calibration_zeros_do_not_end_an_ozone_episode(model, air):
    history, code = air(SMOG)
    course = watched(model, with_readings(history, code, "O3", SMOG, [0, 0.3, 0, -0.2, 0]), code, SMOG - 1, 7)
    assert all(("O3", "active") in {(alert.pollutant, alert.state) for alert in active} for _, active, _ in course)


def test_a_fire_is_announced_in_its_second_hour(model, air):
    history, code = air(NIGHT)
    course = watched(model, with_readings(history, code, "PM10", NIGHT, [900, 1200, 700]), code, NIGHT, 2)
    assert [any(alert.pollutant == "PM10" and alert.measured for alert in active) for _, active, _ in course] == [
        False,
        True,
    ]


def test_an_analyser_that_reads_zero_for_weeks_is_set_aside(air):
    history, code = air(NIGHT)
    dead = with_readings(history, code, "O3", NIGHT, np.random.default_rng(0).normal(0, 0.3, 28 * DAY))
    believed = screen(dead).believed.select([code]).between(NIGHT + DAY, NIGHT + 28 * DAY - 1)
    assert np.isnan(believed.air[:, 0, O3]).all()


def test_a_real_lone_189_of_ozone_is_set_aside():
    day = parse_hour("2016-05-24")
    found = screen(load_archive([shared("data")], day - DAY, day + DAY)).set_aside()
    found = [one for one in found if one.station == "NL50007"]
    assert [(one.pollutant, round(one.value), one.reason) for one in found] == [("O3", 189, "lone")]


def test_real_fireworks_are_believed_at_once():
    midnight = parse_hour("2019-12-31T23:00Z")
    night = screen(load_archive([shared("data")], midnight - DAY, midnight + 5))
    high = night.reported.air[..., 2:] > 100
    assert high.sum() > 100
    assert not (high & ((night.reasons > 0) | night.believed.confirmed_later)[..., 2:]).any()
