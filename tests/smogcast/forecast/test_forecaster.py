from dataclasses import replace

import numpy as np
import pytest

from smogcast.archives.simulation import simulated_history
from smogcast.core.history import History
from smogcast.core.hours import DAY, parse_hour
from smogcast.core.points import Place, Station
from smogcast.core.quantities import POLLUTANT_RANGES, POLLUTANTS, QUANTILE_LEVELS, plausible
from smogcast.forecast.forecaster import Forecaster
from smogcast.inputs.weather_noise import forecast_from_measured
from smogcast.model.runner import SHIPPED_MODEL, Model
from smogcast.support.errors import ModelError, NoDataError
from tests.support.frozen import frozen_model
from tests.support.model_files import shipped_variant

ISSUED = parse_hour("2023-06-15T10:00Z")
HISTORY = simulated_history(ISSUED - 70 * DAY, ISSUED + 3 * DAY, 30)
ROW = ISSUED - HISTORY.first
PM10, PM25 = POLLUTANTS.index("PM10"), POLLUTANTS.index("PM25")


@pytest.fixture(scope="module")
def model():
    return Model()


def issue(model, history=HISTORY, weather="perfect", hour=ISSUED):
    outlook = forecast_from_measured(weather, history, hour)
    return Forecaster(model, history, hour, hour).issue(hour, history.codes, outlook)


def with_air(where, value):
    air = HISTORY.air.copy()
    air[where] = value
    return replace(HISTORY, air=plausible(air, POLLUTANT_RANGES))


@pytest.mark.parametrize("weather", ["none", "perfect", "noisy"])
@pytest.mark.parametrize("has_model", [True, False])
def test_values_are_never_negative_and_quantiles_never_cross(model, has_model, weather):
    clean_air = replace(HISTORY, air=HISTORY.air * 0.1 - 2)
    forecast = issue(model if has_model else None, clean_air, weather)
    assert (forecast.tier == ("model" if has_model else "baseline")).all()
    assert forecast.mean.min() >= 0
    assert forecast.quantiles.min() >= 0
    assert (np.diff(forecast.quantiles) >= 0).all()


def test_without_weather_the_future_changes_nothing(model):
    past = HISTORY.between(HISTORY.first, ISSUED)
    np.testing.assert_array_equal(issue(model, weather="none").quantiles, issue(model, past, "none").quantiles)


@pytest.mark.parametrize(
    ("silence", "tier", "age"),
    [(6, "model", 6), (7, "neighbours", 7), (40 * DAY, "neighbours", 40 * DAY), (60 * DAY, "estimated", 0)],
)
def test_the_tier_follows_the_silence(model, silence, tier, age):
    forecast = issue(model, with_air(np.s_[ROW + 1 - silence :, 0, PM10], np.nan))
    assert (forecast.tier[0, PM10], forecast.input_age[0, PM10]) == (tier, age)
    assert np.isfinite(forecast.mean[0, PM10]).all()
    assert forecast.tier[0, 0] == "model"


def at_places(model, targets):
    forecaster = Forecaster(model, HISTORY, ISSUED, ISSUED)
    return forecaster.issue(ISSUED, targets, forecast_from_measured("perfect", HISTORY, ISSUED))


def test_a_place_gets_three_days_of_everything_with_wider_ranges_than_an_instrument(model):
    places = [
        Place(f"at {station.code}", "", station.latitude, station.longitude + 0.2) for station in HISTORY.stations
    ]
    forecast = at_places(model, [*HISTORY.codes, *places])
    assert forecast.reach == 3 * DAY
    assert (forecast.tier[len(places) :] == "estimated").all()
    at_stations, at_others = np.split((forecast.quantile(0.9) - forecast.quantile(0.1))[..., 0], 2)
    assert at_others.mean() > at_stations.mean()


def test_a_forecast_does_not_depend_on_what_else_is_forecast(model):
    places = [Place(str(n), "", 52 + n / 200, 5.2) for n in range(70)]
    together, alone = at_places(model, [*places, HISTORY.codes[3]]), at_places(model, [HISTORY.codes[3], places[0]])
    np.testing.assert_allclose(together.quantiles[[-1, 0]], alone.quantiles, atol=0.01)


def test_fine_particles_never_exceed_the_coarse_ones_that_include_them(model):
    forecast = issue(model, with_air(np.s_[..., PM25], 1.5 * HISTORY.air[..., PM10]))
    assert (forecast.mean[:, PM25] <= forecast.mean[:, PM10]).all()
    assert (forecast.quantiles[:, PM25] <= forecast.quantiles[:, PM10]).all()
    assert (np.diff(forecast.quantiles) >= 0).all()
    assert (forecast.paths("PM25") <= forecast.paths("PM10")).all()


def test_a_first_release_model_serves_its_day_at_instruments_only(tmp_path):
    forecast = at_places(Model(frozen_model(tmp_path)), [HISTORY.codes[0], Place("Houten", "", 52.03, 5.17)])
    assert forecast.reach == DAY
    assert forecast.tier.tolist() == [["model"] * 4, [""] * 4]
    assert np.isnan(forecast.mean[1]).all()


@pytest.mark.parametrize("has_model", [True, False])
def test_an_instrument_that_starts_in_a_peak_does_not_take_it_for_its_level(model, has_model):
    history = with_air(np.s_[:, 0, PM10], np.nan)
    history.air[ROW - 8 : ROW - 6, 0, PM10], history.air[ROW - 6 :, 0, PM10] = 400, HISTORY.air[ROW - 6 :, 0, PM10]
    young, settled = (issue(model if has_model else None, one).mean[0, PM10].mean() for one in (history, HISTORY))
    assert young < 2 * settled


def test_weather_that_ends_early_widens_only_the_days_without_it(model):
    whole = forecast_from_measured("perfect", HISTORY, ISSUED)
    short = replace(whole, values=np.where(np.arange(3 * DAY)[:, None, None] < 30, whole.values, np.float32("nan")))
    forecasts = (Forecaster(model, HISTORY, ISSUED, ISSUED).issue(ISSUED, HISTORY.codes, one) for one in (whole, short))
    with_all, with_part = ((one.quantile(0.9) - one.quantile(0.1))[:, 1].mean(axis=0) for one in forecasts)
    np.testing.assert_allclose(with_part[:DAY], with_all[:DAY], rtol=1e-3)
    assert with_part[-DAY:].mean() > 1.1 * with_all[-DAY:].mean()


def test_a_silent_day_everywhere_gives_no_forecast(model):
    with pytest.raises(NoDataError, match="24 hours"):
        issue(model, with_air(np.s_[ROW + 1 - DAY :], np.nan))


@pytest.mark.parametrize("reading", [5000, 900])
def test_a_broken_sensor_moves_its_neighbours_no_more_than_a_dead_one(model, reading):
    broken = np.s_[ROW - 3 : ROW + 1, 0, PM10]
    dead, wild = (issue(model, with_air(broken, value)).mean[1:] for value in (np.nan, reading))
    assert np.abs(wild - dead).max() < 1


def test_a_lone_station_without_coordinates_or_weather_gets_a_forecast(model):
    last_hours = HISTORY.between(ISSUED - 2, ISSUED)
    lone = History((Station("NL50000"),), last_hours.first, last_hours.air[:, :1], last_hours.weather * np.nan)
    forecast = issue(model, lone)
    assert (forecast.tier == "model").all()
    assert forecast.weather == "none"
    assert forecast.mean.max() < 200


def test_under_the_ban_new_years_night_has_a_lower_peak_and_a_wide_range(model):
    def first_hour_of(year, days_earlier=0):
        eve = parse_hour(f"{year - 1}-12-31T12:00Z") - days_earlier * DAY
        # The same simulated air and weather, whatever the year.
        history = replace(HISTORY, first=eve - ROW)
        forecast = issue(model, history, "none", eve)
        return np.array([forecast.quantile(level)[:, PM10, 11:13].mean() for level in (0.1, 0.5, 0.9)])

    usual, allowed, banned = first_hour_of(2028, days_earlier=14), first_hour_of(2026), first_hour_of(2028)
    assert allowed[1] > 2 * usual[1]
    assert banned[1] - usual[1] < 0.8 * (allowed[1] - usual[1])
    assert banned[2] > 2 * usual[2]
    assert banned[0] < 2 * usual[1]


def test_paths_follow_the_quantiles_and_hang_together(model):
    forecast = issue(model)
    paths = forecast.paths("O3")[0]
    for level in (0.1, 0.5, 0.9, 0.99):
        share = (paths <= forecast.quantiles[0, 1, :, QUANTILE_LEVELS.index(level)]).mean()
        assert share == pytest.approx(level, abs=0.01)
    assert np.corrcoef(paths[:, 10], paths[:, 11])[0, 1] > 0.5
    assert np.corrcoef(paths[:, 10], forecast.paths("NO2")[0, :, 10])[0, 1] < -0.2


def test_what_a_model_does_not_cover_is_the_baseline(tmp_path):
    path = shipped_variant(tmp_path / "m.onnx", covers_stations=[HISTORY.codes[1]], covers_pollutants=["O3"])
    forecast = issue(Model(path))
    assert np.argwhere(forecast.tier == "model").tolist() == [[1, 1]]
    np.testing.assert_array_equal(forecast.mean[0], issue(None).mean[0])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format_version": 3}, "takes a newer Smogcast"),
        ({"layout": {"reach": 48}}, "damaged"),
        ({"layout": {"reach": 96}}, "its reach cannot be given"),
        ({"layout": {"calendar": ["full_moon"]}}, "has no full_moon"),
        ({"pollutant_axis": ["SO2"]}, "pollutant_axis"),
        ({"calibration": {}}, "calibration"),
        ({"trained_to": "never"}, "damaged"),
    ],
)
def test_another_contract_is_refused(tmp_path, change, reason):
    with pytest.raises(ModelError, match=reason):
        Model(shipped_variant(tmp_path / "m.onnx", **change))


@pytest.mark.parametrize("kept_bytes", [0, 100_000])
def test_a_cut_file_is_refused(tmp_path, kept_bytes):
    (tmp_path / "m.onnx").write_bytes(SHIPPED_MODEL.read_bytes()[:kept_bytes])
    with pytest.raises(ModelError, match="damaged"):
        Model(tmp_path / "m.onnx")
