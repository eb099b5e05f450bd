import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import end_of, parse_hour, parse_period
from smogcast.core.quantities import POLLUTANTS
from smogcast.evaluation import backtest as runner
from smogcast.evaluation import fairmode, parallel, summary
from smogcast.evaluation.backtest import Backtest, archive_for
from smogcast.evaluation.case import Case
from smogcast.evaluation.episodes import largest_episodes
from smogcast.evaluation.report import report_html
from smogcast.forecast.frames import forecast_frame
from smogcast.forecast.table import forecast_csv
from smogcast.inputs.windows import Withheld
from smogcast.model.runner import Model
from smogcast.rules.rule_set import rules_named
from smogcast.support.errors import ArchiveError, NoDataError
from tests.support.needs import shared

FIRST, LAST = parse_period("2040-08-28", "2040-09-03")
PEAK = parse_hour("2040-08-31T14:00")
HISTORY = simulated_history(FIRST - 200, LAST + 72, 3, episode_at=PEAK)
HISTORY.air[230:236, 0] = HISTORY.air[:, 1, 1] = np.nan


def with_air(change):
    history = replace(HISTORY, air=HISTORY.air.copy())
    change(history.air)
    return history


def report_of(backtest, result):
    days = list(backtest.day_forecasts())
    return report_html(summary.findings(backtest, result), backtest.measured, days, backtest.first, backtest.last + 24)


@pytest.fixture(scope="module")
def scored():
    """The result, and the same forecasts as one table with what was measured."""
    frames = []
    result = Backtest(None, HISTORY, FIRST, LAST).score(5, on_forecast=lambda f: frames.append(forecast_frame(f)))
    times = pd.date_range(end_of(HISTORY.first), periods=len(HISTORY.air), freq="h")
    columns = pd.MultiIndex.from_product([HISTORY.codes, POLLUTANTS], names=["station", "pollutant"])
    air = pd.DataFrame(HISTORY.air.reshape(len(times), -1), times, columns)
    measured = air.rename_axis("valid_at").unstack().rename("measured").reset_index()
    newest = air.ffill().rename_axis("issued_at").unstack().rename("newest").reset_index()
    rows = pd.concat(frames).merge(measured).merge(newest).dropna().rename(columns={"lead_hours": "lead"})
    return result, rows.assign(season=np.where(rows["issued_at"].dt.month == 8, "summer", "autumn"))


@pytest.mark.parametrize("by", [None, "lead", "station", "season"])
def test_running_sums_equal_scores_of_the_whole_table(scored, by):
    result, rows = scored
    error = rows["mean"] - rows["measured"]
    misses = {n / 100: rows["measured"] - rows[f"p{n}"] for n in range(10, 100, 10)}
    each = rows.assign(
        rmse=error**2,
        persistence_rmse=(rows["newest"] - rows["measured"]) ** 2,
        bias=error,
        mae=error.abs(),
        crps=2 * sum(miss * (level - (miss < 0)) for level, miss in misses.items()) / 9,
    )
    names = ["rmse", "persistence_rmse", "bias", "mae", "crps"]
    expected = each.groupby([by, "pollutant"] if by else "pollutant")[names].mean()
    expected[names[:2]] **= 0.5
    np.testing.assert_allclose(result.hourly.table(by).sort_index()[names], expected, atol=0.005)


def test_coverage_calibration_and_peaks_follow_the_table(scored):
    result, rows = scored
    ozone = rows.query("pollutant == 'O3'")
    inside = ozone["measured"].between(ozone["p10"], ozone["p90"]).mean()
    assert result.hourly.table().loc["O3", "coverage"] == pytest.approx(inside, abs=0.002)
    below = (ozone["measured"] < ozone["p95"]).mean()
    assert result.hourly.calibration().loc["O3", 0.95] == pytest.approx(below, abs=0.002)
    top = ozone[ozone["measured"] >= np.nanquantile(HISTORY.between(FIRST + 1, LAST + 24).air[..., 1], 0.98)]
    bias = (top["mean"] - top["measured"]).mean()
    assert result.hourly.table(peaks=True).loc["O3", "bias"] == pytest.approx(bias, abs=0.01)


def test_maxima_are_scored_on_forecasts_seven_hours_apart(scored):
    result, rows = scored
    kept = rows[rows["issued_at"].isin(rows["issued_at"].unique()[::2]) & (rows["pollutant"] == "NO2")]
    highest = kept.groupby(["issued_at", "station"])[["mean", "measured"]].max()
    table = result.maxima.table().loc["NO2"]
    assert table["cases"] == len(highest)
    assert table["highest_mean_bias"] == pytest.approx((highest["mean"] - highest["measured"]).mean(), abs=0.01)
    assert table["bias"] > table["highest_mean_bias"]


@pytest.mark.parametrize("weather", ["none", "perfect", "noisy"])
def test_a_forecast_does_not_look_ahead(weather):
    altered = replace(HISTORY, air=HISTORY.air.copy(), weather=HISTORY.weather.copy())
    altered.air[PEAK + 1 - HISTORY.first :] += 50
    altered.weather[PEAK + (1 if weather == "none" else 73) - HISTORY.first :] *= 0.9
    model = Model()
    ours, other = (Backtest(model, h, FIRST, LAST, weather=weather).forecast(PEAK) for h in (HISTORY, altered))
    assert ours.weather == weather
    np.testing.assert_array_equal(ours.quantiles, other.quantiles)


def test_the_error_size_reaches_the_weather():
    model = Model()
    small, large = (Backtest(model, HISTORY, PEAK, PEAK, None, "noisy", size).forecast(PEAK) for size in (0.1, 3))
    assert np.nanmax(np.abs(small.mean - large.mean)) > 0


def test_naive_forecasts_get_the_models_delay():
    late = Withheld.nothing(1, 3)
    late.newest[:] = 3
    case = Case.of(Backtest(None, HISTORY, FIRST, LAST, withheld=lambda _: late).forecast(PEAK), HISTORY)
    ozone = HISTORY.air[: PEAK + 1 - HISTORY.first, 0, 1]
    assert (case.naive.persistence[0, 1] == ozone[-4]).all()
    np.testing.assert_array_equal(case.naive.yesterday[0, 1], [*ozone[-24:-3], *ozone[-27:-24]])


def test_the_error_grows_smoothly_as_the_newest_hours_are_withheld():
    first, last = parse_period("2023-09-01", "2023-09-14")
    history = archive_for([shared("data")], first, last).select(["NL10418", "NL10636", "NL10641", "NL10644"])
    model, errors = Model(), []
    for hours in (0, 1, 2, 3, 6, 12):
        late = Withheld.nothing(1, 4)
        late.newest[:] = hours
        errors.append(Backtest(model, history, first, last, withheld=late).score(13).hourly.table()["crps"].sum())
    steps = np.divide(errors[1:], errors[:-1])
    assert errors[-1] > errors[0]
    assert 0.97 < steps.min() <= steps.max() < 1.15


def test_long_periods_in_blocks_give_the_same_scores(scored, monkeypatch):
    monkeypatch.setattr(runner, "_BLOCK_HOURS", 30)
    pd.testing.assert_frame_equal(
        Backtest(None, HISTORY, FIRST, LAST).score(5).hourly.table(), scored[0].hourly.table()
    )


def test_hours_without_measurements_are_skipped_and_told():
    backtest = Backtest(None, with_air(lambda air: air[201:].fill(np.nan)), FIRST, FIRST + 29)
    result = backtest.score()
    assert (result.issued, result.skipped) == (24, 6)
    skipped, unscored = summary.cautions(backtest, result)
    assert "6 hours" in skipped
    assert unscored.startswith("Nothing could be scored")
    assert "Not scored" in report_of(backtest, result)
    with pytest.raises(NoDataError, match="No forecast can be issued"):
        Backtest(None, HISTORY, LAST + 100, LAST + 110).score()


def test_weather_that_the_archive_lacks_is_refused():
    with pytest.raises(ArchiveError, match="no KNMI weather"):
        Backtest(None, replace(HISTORY, weather=HISTORY.weather * np.nan), FIRST, LAST, weather="perfect")


@pytest.mark.parametrize(("trained_to", "overlaps"), [(FIRST, False), (FIRST + 1, True)])
def test_an_overlap_with_training_is_told(trained_to, overlaps):
    model = Model()
    model.contract = model.contract.model_copy(update={"trained_to": trained_to})
    backtest = Backtest(model, HISTORY, FIRST, FIRST)
    assert any("flatter" in caution for caution in summary.cautions(backtest, backtest.score())) == overlaps


def test_the_fairmode_indicator_on_a_worked_example():
    # U(50) = 0.28 * 50 = 14 at PM10's reference value, so the allowance is |60 - 50| + 14.
    days = [np.array([value]) for value in (72.0, 60.0, 50.0)]
    assert fairmode.indicator("PM10", *days) == pytest.approx(12 / 24)


@pytest.mark.parametrize(("pollutant", "value"), [("NO2", 47), ("O3", 43.5), ("PM25", 35.5)])
def test_fairmode_quantities(pollutant, value):
    assert fairmode.daily_value(pollutant, np.arange(48, dtype=np.float32)[None]) == pytest.approx([value])


def test_fairmode_scores_days_on_rivms_clock():
    backtest = Backtest(None, HISTORY, FIRST, LAST)
    days = list(backtest.day_forecasts())
    table = fairmode.objective(backtest.measured, days)
    assert [end_of(day.issued).hour for day in days] == [0] + [23] * 7
    assert table["stations"].tolist() == [3, 2, 3, 3]
    assert (table["persistence_mqi"] < 1).all()


@pytest.mark.parametrize("first", [FIRST, PEAK - 14], ids=["mid-period", "on the first day"])
def test_the_largest_episode_is_the_measured_one_and_is_in_its_plot(first):
    backtest = Backtest(None, HISTORY, first, LAST)
    episodes = largest_episodes(backtest.measured, list(backtest.day_forecasts()), first + 1, LAST)
    ozone = next(found for found in episodes if found.pollutant == "O3")
    assert ozone.measured[ozone.peak - ozone.first] == np.nanmax(HISTORY.between(first + 1, LAST).air[..., 1])
    assert sum(issued < ozone.peak <= issued + len(course) for issued, course in ozone.forecasts) == 1


@pytest.mark.parametrize("cores", [1, 2])
def test_stretches_on_several_cores_give_the_same_scores_and_table(monkeypatch, cores):
    monkeypatch.setattr(parallel, "_STRETCH_ISSUES", 3)
    monkeypatch.setattr(parallel.os, "sched_getaffinity", lambda _: range(cores), raising=False)
    backtest, rules = Backtest(None, HISTORY, FIRST, LAST), rules_named("sensitive")
    texts, table, reached = [], io.BytesIO(), []
    alone = backtest.score(5, rules, lambda forecast: texts.append(forecast_csv(forecast, header=not texts)))
    shared = parallel.score_on_all_cores(backtest, 5, rules, table, reached.append)
    assert table.getvalue().decode() == "".join(texts)
    assert summary.findings(backtest, shared).tables == summary.findings(backtest, alone).tables
    assert (shared.issued, shared.tiers, reached[-1]) == (alone.issued, alone.tiers, backtest.issues(5)[-1])
    assert shared.rules.table()["onsets"].sum() > 0


def test_fewer_hours_than_a_day_are_scored_like_the_start_of_one(scored):
    short = Backtest(None, HISTORY, FIRST, LAST, hours=6).score(5, rules_named("dutch")).hourly.table("lead")
    pd.testing.assert_frame_equal(short, scored[0].hourly.table("lead").loc[:6])


def test_the_report_is_self_contained_and_keeps_names_as_text():
    stations = tuple(replace(station, name='<script src="x">') for station in HISTORY.stations)
    backtest = Backtest(None, replace(HISTORY, stations=stations), FIRST, LAST, weather="perfect")
    html = report_of(backtest, backtest.score(11, rules_named("dutch")))
    assert html.count("<svg") >= 12
    for expected in ("upper bound", "&lt;script", "nl-o3-warning", "highest 8-hour mean", "Autumn", "CC BY 4.0"):
        assert expected in html
    for unwanted in ("<script", "<link", "<img", 'href="http', "@import", ">nan"):
        assert unwanted not in html
