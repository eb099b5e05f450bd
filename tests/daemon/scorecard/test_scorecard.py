from dataclasses import replace

import numpy as np
import pytest

from smogcast.core.hours import DAY, REACH_HOURS
from smogcast.core.quantities import POLLUTANTS
from smogcast.core.tables import air_rows, air_table_of
from smogcast.evaluation import scores
from smogcast.rules.rule import Rule
from smogcast.store import Store
from smogcast_daemon.alerts import AlertStatus
from smogcast_daemon.scorecard import peer_record
from smogcast_daemon.scorecard.keeper import Scorekeeper
from smogcast_daemon.scorecard.record import Kind, Record
from smogcast_daemon.settings.scorecard import ScorecardSettings
from smogcast_daemon.web.score_documents import scorecard_document
from tests.support.scoring import LEVELS, START, cycle, noise

ALL = slice(None)
OZONE = Rule(name="ozone, one hour", pollutant="O3", level=180)


def week(keeper, hour):
    return keeper.summary(hour).periods[7]


def test_scores_equal_those_computed_from_all_pairs(keeper):
    history, last = noise(3), START + 50
    issued = [cycle(keeper, history, hour, bias=2) for hour in range(START, last + 1)]

    def hours(of, offset):
        return np.stack([np.moveaxis(of.between(f.issued + offset, f.issued + offset + 23).air, 0, -1) for f in issued])

    known, over, mean = history.between(history.first, last), (0, 3), LEVELS[:, None] + 2
    low, high = (np.stack([forecast.until(DAY).quantile(level) for forecast in issued]) for level in (0.1, 0.9))
    measured, yesterday, period = hours(known, 1), hours(history, -23), week(keeper, last)
    skill = period.skill()
    assert skill.pairs == pytest.approx(np.isfinite(measured).sum(axis=over))
    assert skill.rmse == pytest.approx(scores.rmse(mean, measured, over), rel=1e-4)
    assert skill.bias == pytest.approx(scores.bias(mean, measured, over), rel=1e-3)
    assert skill.persistence_rmse == pytest.approx(scores.rmse(yesterday[..., -1:], measured, over), rel=1e-3)
    assert skill.yesterday_rmse == pytest.approx(scores.rmse(yesterday, measured, over), rel=1e-3)
    assert skill.coverage == pytest.approx(scores.coverage(low, high, measured, over), abs=0.02)
    assert period.by_lead(ALL).rmse == pytest.approx(scores.rmse(mean, measured, (0, 1)), rel=1e-4)
    by_day = [scores.rmse(mean, hours(known, lead), (0, 1, 3)) for lead in range(1, REACH_HOURS, DAY)]
    assert pytest.approx(np.array(by_day), rel=1e-4) == period.by_day(ALL).rmse.T
    assert np.array_equal(period.highest, known.between(START + 1, last).air.max(axis=0))


def test_a_reading_below_zero_lies_outside_the_interval_as_in_a_backtest(keeper):
    history = noise(1)
    history.air[..., 0] = -1
    for hour in (START, START + 1):
        cycle(keeper, history, hour, bias=-49)
    assert (week(keeper, START + 1).skill().coverage[:, 0] == 0).all()


def test_a_second_cycle_in_an_hour_repeats_no_score_and_replaces_the_forecast(keeper):
    history = noise(1)
    for hour, bias in ((START, 500), (START, 0), (START + 1, 0), (START + 1, 0)):
        cycle(keeper, history, hour, bias=bias)
    skill = week(keeper, START + 1).skill()
    assert (skill.pairs == 1).all()
    assert skill.bias == pytest.approx(LEVELS - history.air[DAY + 1], abs=1e-4)


def test_late_and_revised_measurements_end_as_if_they_had_been_right_at_once(keeper, tmp_path):
    history = noise(1)
    flawed = replace(history, air=history.air.copy())
    flawed.air[DAY + 1], flawed.air[DAY + 2, 0] = np.nan, 400
    with Store(tmp_path / "other") as other:
        prompt = Scorekeeper(ScorecardSettings(), other)
        for scorer, early in ((prompt, history), (keeper, flawed)):
            cycle(scorer, history, START)
            scorer.score(START + 3, early)
            scorer.score(START + 4, history)
        late, right = week(keeper, START + 4), week(prompt, START + 4)
    assert late.sums == pytest.approx(right.sums, abs=0.02)
    assert np.array_equal(late.highest, right.highest)
    assert late.skill().pairs.min() == 4


def test_forecasts_from_before_a_long_stop_are_scored_when_the_backfill_comes(keeper):
    history, restart = noise(12), START + 10 * DAY
    cycle(keeper, history, START)
    gap = replace(history, air=history.air.copy())
    gap.air[DAY + 1 : 10 * DAY] = np.nan
    cycle(keeper, gap, restart)
    cycle(keeper, history, restart)
    assert (keeper.summary(restart).periods[30].skill().pairs == DAY).all()
    assert np.isnan(week(keeper, restart).skill().rmse).all()


def test_a_clock_that_jumps_erases_and_doubles_nothing(keeper):
    history = noise(1)
    for hour in range(START, START + 4):
        cycle(keeper, history, hour)
    before = week(keeper, START + 3).sums
    cycle(keeper, history, START + 1, bias=500)
    cycle(keeper, history.between(START, START + 3), START + 400 * DAY)
    keeper.score(START + 3, history)
    assert np.array_equal(week(keeper, START + 3).sums, before)


def test_a_station_counts_from_the_day_on_which_the_user_chose_it(keeper, store):
    history, later = noise(3), START + 2 * DAY + 5
    cycle(keeper, history, START, chosen=["A"], reach=DAY)
    restarted = Scorekeeper(ScorecardSettings(), store)
    for hour in (later, later + 1):
        cycle(restarted, history, hour, chosen=["B", "A"], reach=DAY)
    old, new = (scorecard_document(restarted.summary(later + 1), code)["periods"][1] for code in "AB")
    assert (old["days_scored"], old["pollutants"]["O3"]["pairs"]) == (2, DAY + 1)
    assert (new["days_scored"], new["pollutants"]["O3"]["pairs"], new["first_scored"]) == (1, 1, "2023-06-03T00:00:00Z")


@pytest.mark.parametrize("fitted", [False, True])
def test_it_says_when_the_model_was_fitted_on_these_hours(keeper, fitted):
    cycle(keeper, noise(1), START, fitted=fitted)
    assert scorecard_document(keeper.summary(START + 1))["periods"][0]["fitted"] is fitted


def test_a_peer_is_scored_only_where_both_gave_a_forecast_and_by_what_it_had_said_by_then(keeper):
    history = noise(1)
    for hour, said in ((START, None), (START + 1, 70.0), (START + 2, None), (START + 3, 60.0)):
        cycle(keeper, history, hour)
        rows = [("B", "O3", START + 4, said)] if said else []
        keeper.record_peer("cams", hour, air_rows(rows))
    keeper.score(START + 5, history)
    skill, measured = week(keeper, START + 5).rival("cams", ALL), history.air[DAY + 4, 1, 1]
    assert skill.pairs.tolist() == [0, 3, 0, 0]
    expected = scores.rmse(np.array([70, 70, 60]), measured), abs(50 - measured)
    assert (skill.rmse[1], skill.own_rmse[1]) == pytest.approx(expected, abs=1e-3)


def test_cams_is_kept_as_long_as_the_history_and_a_repeated_forecast_takes_no_room(keeper, store):
    history = noise(12)
    said = air_table_of(history.air[: 4 * DAY].round(1), history.codes, START + 1)
    for hour in (START, START + 6):
        keeper.record_peer("cams", hour, said)
    for hour in range(START, START + 12 * DAY, DAY):
        cycle(keeper, history, hour)
    with store.transaction() as db:
        record = Record(db)
        assert len(list(record.entries(Kind.CAMS, 0, 2 * START))) == 4 * DAY
        kept = peer_record.as_known_at(record, "cams", START, ("A", "B"), DAY)
        assert np.moveaxis(kept, -1, 0) == pytest.approx(history.air[:DAY], abs=0.051)
        keeper.forget_before(START + 5 * DAY)
        assert (record.times(Kind.CAMS), record.times(Kind.SUMS)[0]) == ([], START + 5 * DAY)


def test_alerts_are_held_against_the_measurements_also_when_those_come_late(keeper):
    history = noise(7)
    history.air[DAY + 38, 0, POLLUTANTS.index("O3")] = 200
    cycle(keeper, history, START)
    for hour in range(150):
        firing = np.array([[20 <= hour < 45, 100 <= hour < 103, True]])
        status = AlertStatus(START + hour, (OZONE,), ("A", "B", "a place"), 0.9 * firing, firing)
        keeper.record_alerts(status, history.between(history.first, START + hour - 30 * (hour < 80)))
    tally = week(keeper, START + 149).alerts[OZONE.name]
    assert np.array(tally).T.tolist() == [[1, 1, 0, 1, 0], [0, 0, 0, 1, 1]]
