import io
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from smogcast.core.hours import local_end_of, parse_hour
from smogcast.core.quantities import WEATHER
from smogcast.core.weather_forecast import WeatherForecast
from smogcast.forecast.day_table import days_csv
from smogcast.forecast.frames import days_frame
from smogcast.forecast.rounding import percent, whole
from smogcast.forecast.summary import summarise_index
from smogcast.forecast.summary_types import Reading
from tests.support.summaries import BETWEEN, EAST, NOON, WEST, forecast_of, history_of, summary_of

NAN = np.nan


def ozone_days():
    """Lowest at night, then at 08:00 to 10:00 tomorrow, with peaks at 16:00 to 17:00 today and tomorrow."""
    ozone = np.full(72, 110.0)
    ozone[4], ozone[12:17], ozone[20:22], ozone[28] = 185, 20, 45, 210
    return ozone


def clock(cleanest):
    return local_end_of(cleanest.start).hour, local_end_of(cleanest.end).hour


def test_figures_are_rounded_once_and_halves_go_up():
    assert [whole(value) for value in (94.48, 94.5, 0.5, np.float32(94.497))] == [94, 95, 1, 95]
    assert [percent(chance) for chance in (0.405, 0.285, 0.004, 1)] == [41, 29, 0, 100]


def test_each_day_has_its_own_worst_and_cleanest_daytime_hours():
    west = summary_of(forecast_of(O3=ozone_days())).points[WEST.code]
    assert [(day.date.day, day.offset, day.index.step) for day in west.days] == [(8, 0, 9), (9, 1, 10), (10, 2, 7)]
    assert (west.peak.step, west.peak.pollutant, west.peak.hour) == (9, "O3", NOON + 5)
    assert (clock(west.cleanest), west.cleanest.step) == ((8, 10), 4)
    assert west.days[1].cleanest == west.cleanest
    assert [day.pollutants["O3"].peak.p50 for day in west.days] == [185, 210, 110]
    assert [day.pollutants["O3"].peak_hour for day in west.days[:2]] == [NOON + 5, NOON + 29]


def test_the_last_two_daytime_hours_are_not_recommended_for_want_of_others():
    summary = summary_of(forecast_of(O3=190))
    assert [bool(summary.at(NOON + later).points[WEST.code].days[0].cleanest) for later in (6, 7)] == [True, False]


def test_the_cleanest_hours_are_the_lowest_bars():
    points = tuple(replace(BETWEEN, code=str(n)) for n in range(20))
    random = np.random.default_rng(0).uniform(0, 120, (2, 20, 72))
    for point in summary_of(forecast_of(points, O3=random[0], NO2=random[1] / 2)).points.values():
        for day in point.days:
            bars = {h.hour: h.step for h in point.hourly if day.first + 7 <= h.hour < day.first + 21}
            lowest = min(max(bars[hour], bars[hour + 1]) for hour in list(bars)[:-1])
            assert day.cleanest.step == lowest == max(bars[day.cleanest.end - 1], bars[day.cleanest.end])


def test_a_later_view_has_only_hours_to_come():
    summary = summary_of(forecast_of(O3=ozone_days()))
    evening, next_day = (summary.at(NOON + hours).points[WEST.code] for hours in (10, 22))
    assert (evening.days[0].index.step, evening.days[0].cleanest, evening.peak.step) == (7, None, 10)
    assert (evening.now, evening.air_now) == (None, {})
    assert [(day.date.day, day.offset) for day in next_day.days] == [(9, 0), (10, 1)]
    assert next_day.cleanest.start >= NOON + 22
    gone = summary.at(NOON + 72).points[WEST.code]
    assert (gone.hourly, gone.days, gone.peak) == ((), (), None)


def test_now_is_a_recent_measurement_or_else_a_labelled_estimate():
    late = summary_of(forecast_of(), history_of(O3=[[150, 90], [NAN, 90], [NAN, 90]])).points[WEST.code]
    assert (late.now.step, late.air_now["O3"]) == (8, Reading(150, NOON - 2, estimated=False))
    silent = summary_of(forecast_of(), history_of(O3=[[NAN, 190]] * 5)).points[WEST.code]
    assert (silent.now.step, silent.now.pollutant, silent.now.estimated) == (9, "O3", True)


def test_worst_first_puts_the_unknown_last():
    nothing = {name: [[NAN], [5], [5]] for name in ("NO2", "PM10", "PM25")}
    forecast = forecast_of((BETWEEN, WEST, EAST), O3=[[NAN], [141], [170]], **nothing)
    summary = summary_of(forecast)
    assert summary.worst_first == (EAST.code, WEST.code, BETWEEN.code)
    assert summarise_index(forecast, summary.past).worst_first == summary.worst_first
    assert summary.points[BETWEEN.code].lacking == ("NO2", "O3", "PM10", "PM25")


def test_today_joins_the_measured_hours_to_the_forecast():
    history = history_of(PM10=[60] * 12, O3=[200] * 6 + [NAN] * 2 + [40] * 11)
    today = summary_of(forecast_of(PM10=20, O3=40), history).points[WEST.code].days[0].pollutants
    assert (today["PM10"].daily.p50, today["PM10"].peak.p50, today["PM10"].usual) == (40, 60, 10)
    # The first 8-hour mean that ends today has six hours of yesterday evening.
    assert (today["O3"].daily.statistic, today["O3"].daily.p50, today["O3"].peak.p50) == ("max_8h_mean", 200, 40)


def test_estimated_hours_leave_a_range_and_measured_ones_do_not():
    summary = summary_of(forecast_of((BETWEEN, WEST), spread=1), history_of(O3=[170, 50]))
    estimated, measured = (point.days[0].pollutants["O3"].peak for point in summary.points.values())
    assert (measured.p10, measured.p50, measured.p90, measured.probability) == (170, 170, 170, 0)
    assert (estimated.p10, estimated.p50, estimated.p90) == pytest.approx((153, 170, 188), abs=3)
    assert estimated.probability == pytest.approx(0.23, abs=0.05)


def test_ranges_and_chances_follow_the_paths():
    tomorrow = summary_of(forecast_of(spread=10, PM10=40, O3=180)).points[WEST.code].days[1].pollutants
    daily = tomorrow["PM10"].daily
    assert (daily.p10, daily.p50, daily.p90) == pytest.approx((27.2, 40, 52.8), abs=1.5)
    assert (daily.limit, daily.probability) == (45, pytest.approx(0.31, abs=0.05))
    assert (tomorrow["O3"].peak.limit, tomorrow["O3"].peak.probability) == (180, 0.5)
    assert tomorrow["PM10"].peak.probability is None


@pytest.mark.parametrize(("issued", "hours"), [("2027-03-26T23:00Z", 23), ("2027-10-29T22:00Z", 25)])
def test_days_are_local_also_when_the_clocks_change(issued, hours):
    no2 = np.r_[np.zeros(24), np.full(hours, 50), np.zeros(48 - hours)]
    days = summary_of(forecast_of(issued=parse_hour(issued), NO2=no2)).points[WEST.code].days
    assert [day.last - day.first + 1 for day in days] == [24, hours, 24]
    assert [day.pollutants["NO2"].daily.p50 for day in days] == [0, 50, 0]


def test_a_day_with_too_many_unknown_hours_has_no_figures():
    today, tomorrow = summary_of(forecast_of(reach=24), history_of(NO2=[NAN] * 7)).points[WEST.code].days
    assert (list(today.pollutants), today.partial) == (["O3", "PM10", "PM25"], False)
    assert (tomorrow.pollutants, tomorrow.partial, tomorrow.index.step) == ({}, True, 2)


def test_a_place_names_the_stations_that_measure_for_it():
    summary = summary_of(forecast_of((replace(BETWEEN, longitude=5.3), WEST)))
    place, station = summary.points.values()
    assert [(source.station, source.km) for source in place.sources] == [(EAST, 6.8), (WEST, 20.5)]
    assert (place.days[0].pollutants["O3"].estimated, station.sources, station.estimated) == (True, (), ())


def test_the_days_weather_joins_what_was_measured_to_its_forecast():
    history, ahead = history_of(), WeatherForecast.none().values[:24].copy()
    for name, before, after in (("temperature", 20, 30), ("radiation", 100, 300), ("wind_speed", 2, 4), ("rain", 1, 0)):
        history.weather[..., WEATHER.index(name)], ahead[..., WEATHER.index(name)] = before, after
    today, tomorrow, _ = summary_of(forecast_of(), history, WeatherForecast("forecast", ahead)).points[WEST.code].days
    assert (today.weather.temperature, today.weather.sun, today.weather.wind, today.weather.rain) == (30, 17.3, 3, 12)
    assert tomorrow.weather.temperature is None


def test_the_table_has_a_row_for_each_point_pollutant_and_day():
    summary = summary_of(forecast_of((WEST, replace(BETWEEN, code="=Home, sweet")), spread=5, O3=ozone_days()))
    text, frame = days_csv(summary), days_frame(summary)
    assert text.startswith("issued_at,station,pollutant,date,statistic,p10,p50,p90,limit,probability,")
    table = pd.read_csv(io.StringIO(text))
    assert len(table) == len(table.drop_duplicates(["station", "pollutant", "date"])) == 2 * 4 * 3
    assert (table["station"].iloc[-1], frame["station"].iloc[-1]) == ("'=Home, sweet", "=Home, sweet")
    pd.testing.assert_frame_equal(table.select_dtypes("number"), frame.select_dtypes("number"), check_dtype=False)
    row = frame.iloc[4]
    assert (row["date"], row["peak_p50"], row["peak_probability"], row["day_index"]) == (date(2023, 9, 9), 210, 1, 10)


def test_the_table_leaves_an_unknown_day_empty():
    row = days_frame(summary_of(forecast_of(reach=24))).iloc[1]
    assert (row["statistic"], row["limit"]) == ("daily_mean", 50)
    assert row[["p50", "probability", "peak_at"]].isna().all()
