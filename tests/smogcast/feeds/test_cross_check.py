"""Weather that a feed gives wrongly is noticed, and not used."""

from dataclasses import replace

import numpy as np
import pytest

from smogcast.core.quantities import WEATHER
from smogcast.core.tables import weather_grid, weather_table_of
from smogcast.feeds.cross_check import without_far_off_weather
from smogcast.feeds.source import FeedReport, Poll
from smogcast.inputs.weather_noise import with_forecast_errors
from tests.support.feeding import NOW, Feeding, reports

DAY_FIRST = NOW - 22


def spoilt(weather, variable, change):
    weather = weather.copy()
    weather[..., WEATHER.index(variable)] = change(weather[..., WEATHER.index(variable)])
    return weather


def unused(observed, modelled):
    polls = [
        Poll(**{table: weather_table_of(weather, DAY_FIRST)}, reports=(FeedReport(table, ok=True),))
        for table, weather in (("observed", observed), ("modelled", modelled))
        if weather is not None
    ]
    found = (poll.reports[0] for poll in without_far_off_weather(polls, NOW))
    return {report.name: list(report.unused_weather) for report in found if report.unused_weather}


@pytest.fixture
def day(history):
    return history.between(DAY_FIRST, NOW).weather


@pytest.mark.parametrize("seed", range(5))
def test_a_poor_weather_forecast_is_no_fault(day, seed):
    modelled = with_forecast_errors(day[None], np.array([1.3], np.float32), np.random.default_rng(seed))[0]
    assert unused(day, modelled) == {}


@pytest.mark.parametrize(
    ("variable", "mistake"),
    [
        ("temperature", lambda celsius: celsius + 273.15),
        ("pressure", lambda hpa: hpa * 0 + 970),
        ("humidity", lambda percent: percent / 100),
        ("pressure", lambda hpa: hpa * 100),
        ("wind_speed", lambda speed: speed * 3.6),
        ("gust", lambda speed: speed * 0),
        ("radiation", lambda watts: watts * 10),
        ("cloud", lambda okta: okta * 12.5),
        ("rain", lambda rain: rain * np.nan),
    ],
)
def test_the_feed_that_is_wrong_loses_that_variable(day, variable, mistake):
    wrong = spoilt(day, variable, mistake)
    assert unused(wrong, day) == {"observed": [variable]}
    assert unused(day, wrong) == {"modelled": [variable]}


@pytest.mark.parametrize(
    ("variable", "mistake"), [("wind_direction", lambda to: (to + 180) % 360), ("pressure", lambda hpa: hpa - 6)]
)
def test_where_either_may_be_wrong_neither_is_used(day, variable, mistake):
    assert unused(spoilt(day, variable, mistake), day) == {"observed": [variable], "modelled": [variable]}


def test_one_feed_alone_is_held_against_the_training_ranges(day):
    assert unused(None, spoilt(day, "temperature", lambda celsius: celsius * 0 + 40)) == {"modelled": ["temperature"]}


def test_one_broken_site_costs_the_others_nothing(day):
    wrong = day.copy()
    wrong[:, 0] = 999
    assert unused(wrong, day) == {}


def test_a_poll_withdraws_what_is_far_off_and_keeps_the_rest(stand_in, history, tmp_path):
    stand_in.modelled = history
    stand_in.history = replace(history, weather=spoilt(history.weather, "wind_speed", lambda speed: speed * 3.6))
    poll = Feeding(stand_in, tmp_path).poll()
    assert list(reports(poll)["knmi"].unused_weather) == ["wind_speed"]
    expected = spoilt(history.between(DAY_FIRST, NOW).weather, "wind_speed", lambda speed: speed * np.nan)
    np.testing.assert_array_equal(weather_grid(poll.observed, DAY_FIRST, NOW), expected)
    assert poll.weather_kind == "forecast"
