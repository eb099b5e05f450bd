import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import parse_hour
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.forecast.forecaster import Forecaster
from smogcast.forecast.frames import forecast_frame
from smogcast.forecast.table import forecast_csv

HOUR = parse_hour("2023-09-06T12:00")
HISTORY = simulated_history(HOUR - 100, HOUR, 2)
HISTORY.air[:, 0, 1] = HISTORY.air[-2:, 1, 0] = np.nan
FORECAST = Forecaster(None, HISTORY, HOUR, HOUR).issue(HOUR, HISTORY.codes, WeatherForecast.none())


def test_the_columns_are_fixed():
    assert forecast_csv(FORECAST).startswith(
        "issued_at,station,pollutant,valid_at,lead_hours,mean,p10,p20,p30,p40,p50,p60,p70,p80,p90,"
        "tier,weather,input_age_hours,model,p1,p5,p95,p99\n2023-09-06T12:00:00Z,NL90001,NO2,2023-09-06T13:00:00Z,1,"
    )


def test_the_csv_and_the_frame_hold_the_published_series():
    table = pd.read_csv(io.StringIO(forecast_csv(FORECAST)), parse_dates=["issued_at", "valid_at"])
    pd.testing.assert_frame_equal(table, forecast_frame(FORECAST), check_dtype=False)
    assert len(table) == 7 * FORECAST.reach
    row = table.query("station == 'NL90002' and pollutant == 'NO2'").iloc[-1]
    assert row["input_age_hours"] == 2
    assert row["p95"] == pytest.approx(FORECAST.quantile(0.95)[1, 0, -1], abs=0.005)


def test_a_forecast_without_series_is_a_header():
    empty = replace(FORECAST, tier=np.full_like(FORECAST.tier, ""))
    assert forecast_csv(empty, header=False) == ""
    assert forecast_frame(empty).empty


def test_text_stays_text():
    table = pd.read_csv(io.StringIO(forecast_csv(replace(FORECAST, model='=A1,"%s"\n'))))
    assert set(table["model"]) == {'\'=A1,"%s"\n'}


def test_the_hours_after_a_weather_forecast_has_ended_say_so():
    short = replace(FORECAST, weather="forecast", weather_reach=30)
    for table in (pd.read_csv(io.StringIO(forecast_csv(short))), forecast_frame(short)):
        assert table.groupby("weather")["lead_hours"].agg(["min", "max"]).to_dict("index") == {
            "forecast": {"min": 1, "max": 30},
            "none": {"min": 31, "max": 72},
        }
