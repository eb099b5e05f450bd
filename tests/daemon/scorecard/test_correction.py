from dataclasses import replace

import numpy as np
import pytest

from smogcast.core.hours import DAY, REACH_HOURS
from smogcast.core.points import Place
from smogcast.core.quantities import POLLUTANTS
from smogcast.core.tables import air_table_of
from smogcast.store import Store
from smogcast_daemon.scorecard.correction.memory import EVERY_HOURS
from smogcast_daemon.scorecard.keeper import Scorekeeper
from smogcast_daemon.settings.scorecard import ScorecardSettings
from tests.support.scoring import LEVELS, SPREAD, START, STATIONS, forecast_at, noise

HISTORY = noise(32, STATIONS)
PLACE = Place("Here", "Here", 52.02, 5.0)
FIRST = START + -START % EVERY_HOURS
PM10, PM25 = POLLUTANTS.index("PM10"), POLLUTANTS.index("PM25")


def teach(keeper, days, history=HISTORY, since=0, **forecast):
    """Only the hours that it learns from. Returns the last plain forecast, and what went out."""
    for hour in range(FIRST + since * DAY // EVERY_HOURS * EVERY_HOURS, FIRST + days * DAY, EVERY_HOURS):
        keeper.score(hour, history)
        plain = forecast_at(hour, (*STATIONS, PLACE), **forecast)
        issued = keeper.corrected(plain)
    return plain, issued


def width(forecast, low=0.1, high=0.9):
    return (forecast.quantile(high) - forecast.quantile(low)).mean()


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("biased"), durable=False) as store:
        store.add_stations(STATIONS)
        keeper = Scorekeeper(ScorecardSettings(), store)
        yield store, keeper, *teach(keeper, 28, bias=4, spread=SPREAD / 1.5)


def test_bias_and_spread_are_corrected_at_stations_and_places_alike(biased):
    _, _, plain, issued = biased
    assert np.abs(issued.mean.mean(axis=-1) - LEVELS).max() < 3
    right = forecast_at(START)
    assert width(issued) == pytest.approx(width(right), rel=0.12)
    assert width(issued, 0.9, 0.99) == pytest.approx(width(right, 0.9, 0.99), rel=0.3)
    assert (np.diff(issued.quantiles) >= 0).all()
    assert (plain.mean == LEVELS[:, None] + 4).all()


def test_a_place_that_is_looked_up_later_gets_the_same_correction(biased):
    store, _, plain, issued = biased
    with Store(store.state_dir, read_only=True) as reader:
        alone = Scorekeeper(ScorecardSettings(), reader).adjustment().apply(plain.select([PLACE.code]))
    assert alone.quantiles[0] == pytest.approx(issued.quantiles[-1], abs=1e-3)


def test_pm25_stays_within_pm10(biased):
    _, keeper, plain, _ = biased
    close = replace(plain, mean=plain.mean.copy(), quantiles=plain.quantiles.copy())
    close.mean[:, PM10], close.quantiles[:, PM10] = close.mean[:, PM25], close.quantiles[:, PM25]
    issued = replace(keeper.adjustment(), applied=np.arange(4) == PM10).apply(close)
    assert (issued.mean[:, PM10] < close.mean[:, PM10]).any()
    assert (issued.mean[:, PM25] <= issued.mean[:, PM10]).all()
    assert (issued.quantiles[:, PM25] <= issued.quantiles[:, PM10]).all()


def test_it_can_be_off_and_is_not_carried_to_other_weather_or_another_model(biased):
    store, keeper, plain, _ = biased
    off = Scorekeeper(ScorecardSettings(recalibrate=False), store)
    assert off.corrected(plain) is off.adjustment().apply(plain) is plain
    with store.transaction() as db:
        for other in (replace(plain, weather="none"), replace(plain, model="baseline"), replace(plain, model="new")):
            assert keeper.corrected(other) is other
        db.rollback()


def test_it_waits_for_its_trial_and_stops_once_the_plain_model_is_better(keeper):
    plain, issued = teach(keeper, 5, bias=2)
    assert issued is plain
    teach(keeper, 10, since=5, bias=2)
    assert keeper.adjustment().applied.all()
    plain, issued = teach(keeper, 15, since=10, bias=-3)
    assert issued is plain
    trial = keeper.summary(plain.issued).trial
    assert (trial.crps > trial.plain_crps).all()


@pytest.mark.parametrize("reading", [0, 900])
def test_one_broken_series_does_not_move_the_others(keeper, reading):
    broken = replace(HISTORY, air=HISTORY.air.copy())
    broken.air[:, 0, 0] = reading
    plain, _ = teach(keeper, 14, broken)
    forced = replace(keeper.adjustment(), applied=np.ones(4, np.bool_)).apply(plain)
    assert abs(forced.mean[1:, 0].mean() - LEVELS[0]) < 0.15
    assert np.ptp(forced.quantiles[1:, 0, :, 2:11], axis=-1).mean() == pytest.approx(width(plain), rel=0.04)


def test_cams_earns_its_weight_also_at_places_and_loses_it_within_a_week_of_turning_bad(keeper):
    random = np.random.default_rng(1)
    weather = np.repeat(random.normal(0, 4, (len(HISTORY.air) // 6, 1, 4)), 6, axis=0).astype(np.float32)
    history = replace(HISTORY, air=HISTORY.air + weather)
    said = np.broadcast_to(LEVELS + 20 + weather, history.air.shape).copy()
    said[15 * DAY :] = said[::-1][15 * DAY :]
    weights = []
    for day in range(22):
        ahead = said[(day + 1) * DAY + 1 :][: REACH_HOURS + DAY]
        keeper.record_peer("cams", START + day * DAY, air_table_of(ahead, history.codes, START + day * DAY + 1))
        plain, issued = teach(keeper, day + 1, history, since=day, spread=6.4)
        weights.append(keeper.summary(plain.issued).trial.cams_weight)
        if day == 10:
            truth = weather[plain.valid_hours - history.first, 0].T
            assert np.corrcoef((issued.mean - plain.mean)[-1].ravel(), truth.ravel())[0, 1] > 0.8
    assert (weights[0] == 0).all()
    assert (weights[12] > 0.1).all()
    assert (weights[-1] == 0).all()
