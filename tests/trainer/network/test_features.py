from dataclasses import replace

import numpy as np
import pytest
import torch

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, PAST_HOURS, REACH_HOURS, parse_hour
from smogcast.core.points import Place, Station
from smogcast.core.quantities import POLLUTANTS, WEATHER
from smogcast.inputs.windows import POSITION, Window, WindowBuilder
from smogcast_trainer.network.features.air import air_features
from smogcast_trainer.network.features.inputs import network_inputs
from smogcast_trainer.network.features.masked import fading, spans, weighted_mean
from smogcast_trainer.network.features.scale import squash, unsquash
from smogcast_trainer.network.features.weather import weather_features

ISSUED = parse_hour("2023-06-15T10:00Z")
WEST, MIDDLE, EAST = (Station(f"NL9000{n}", "", 52.1, 4.5 + 0.7 * n, "urban") for n in range(3))
HISTORY = simulated_history(ISSUED - 30 * DAY, ISSUED + REACH_HOURS, [WEST, MIDDLE, EAST])
NOW = ISSUED - HISTORY.first
STEADY = np.broadcast_to(np.float32([10, 20, 40])[:, None], HISTORY.air.shape)


def window_of(points, air=HISTORY.air, **weather):
    history = replace(HISTORY, air=air, weather=HISTORY.weather.copy())
    for name, value in weather.items():
        history.weather[..., WEATHER.index(name)] = value
    built = WindowBuilder(history, ISSUED, ISSUED).for_points(ISSUED, points, history.weather[NOW + 1 :], noisy=False)
    return Window(*map(torch.from_numpy, built))


def air_and_weather(window):
    here = window.points[..., POSITION]
    weather = weather_features(window, here)
    return air_features(window, here, weather.origins), weather


def test_the_scale_is_undone_for_a_mean_and_for_quantiles():
    values = torch.tensor([[0.0, 40, 17, 300]])
    torch.testing.assert_close(unsquash(squash(values)), values, atol=1e-3, rtol=1e-5)
    torch.testing.assert_close(unsquash(squash(values).repeat_interleave(3, -1))[:, ::3], values, atol=1e-3, rtol=1e-5)


def test_means_of_the_past_skip_gaps():
    values, known = torch.zeros(2, PAST_HOURS, 1)
    values[-3], values[-2], known[-3:-1] = 10, 20, 1
    assert weighted_mean(spans([0, 3]), values, known)[0].item() == pytest.approx(15)
    assert weighted_mean(fading([0.1]), values, known)[0].item() == pytest.approx(20, abs=0.01)


def test_a_station_has_its_own_level_and_a_place_borrows_mostly_from_the_nearest():
    air, _ = air_and_weather(window_of([MIDDLE, Place("near east", "", 52.1, 5.88)], STEADY))
    station, place = unsquash(air.level[0])[:, 0].tolist()
    assert station == pytest.approx(20, abs=0.01)
    assert 25 < place < 40
    assert air.own_share[0].tolist() == [[1] * 4, [0] * 4]


def test_a_place_reads_nothing_as_its_own():
    air, _ = air_and_weather(window_of([Place("at a station", "", WEST.latitude, WEST.longitude)]))
    assert not air.profile.any()
    assert not air.last_day[..., : 2 * len(POLLUTANTS)].any()


@pytest.mark.parametrize("hours", [1, 12, 24])
def test_the_first_hours_of_an_instrument_are_not_its_level(hours):
    values = STEADY.copy()
    values[:, 1], values[NOW + 1 - hours :, 1] = np.nan, 180
    air, _ = air_and_weather(window_of([MIDDLE], values))
    assert 10 < unsquash(air.level)[0, 0, 0] < 40


@pytest.mark.parametrize(("wind_from", "side", "sign"), [(270, -1, 1), (90, 1, -1)])
def test_the_air_to_come_is_looked_for_upwind(wind_from, side, sign):
    values = STEADY.copy()
    values[NOW - 5 :, 0] *= 2
    values[NOW - 5 :, 2] /= 2
    air, weather = air_and_weather(window_of([MIDDLE], values, wind_direction=wind_from, wind_speed=2))
    assert (side * weather.origins[0, 0, :, 0].diff() > 0).all()
    assert sign * air.upwind[0, 0, 1, 0] > 0.3


def test_a_choice_of_leads_gives_the_same_features_for_those():
    window, leads = window_of([WEST, Place("Houten", "", 52.03, 5.17)]), torch.arange(5, 72, 7)
    whole, part = network_inputs(window, window.leads), network_inputs(window, leads)
    for name in ("by_lead", "lead_drivers", "anchors"):
        torch.testing.assert_close(getattr(part, name), getattr(whole, name)[:, leads])


def test_features_are_numbers_when_nothing_is_known():
    nothing = dict.fromkeys(WEATHER, np.nan)
    window = window_of([WEST], HISTORY.air * np.nan, **nothing)
    assert all(part.isfinite().all() for part in network_inputs(window, window.leads))
