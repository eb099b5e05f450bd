import time
from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock

from smogcast.archives.fetching import fetch_history
from smogcast.archives.loading import load_archive, load_weather_forecasts
from smogcast.archives.simulation import simulated_history
from smogcast.core.hours import DAY, REACH_HOURS, parse_hour
from smogcast.feeds.deadline import Deadline
from smogcast.feeds.services import Services
from smogcast.support.errors import ArchiveError, InputError
from tests.support.feeding import NOW, Clock, Feeding
from tests.support.stand_in import StandIn
from tests.support.stand_in_files import knmi_files, rivm_files
from tests.support.stand_in_replies import as_json

FIRST, SEPTEMBER = parse_hour("2023-08-30"), parse_hour("2023-09-01")


@pytest.fixture
def august(history):
    return history.between(FIRST, SEPTEMBER - 1)


@pytest.fixture
def fetch(stand_in, tmp_path):
    stand_in.rate_limit = None  # a fetch would really wait for its budget

    def fetched(first=FIRST, last=NOW, forecasts=False, **settings):
        services = Services(stand_in.feed_settings(**settings), tmp_path / "state")
        stand_in.requests.clear()
        return fetch_history(services, tmp_path / "archive", first, last, stand_in.now(), forecasts=forecasts)

    return fetched


def assert_archive_holds(tmp_path, history, first=FIRST, last=NOW):
    loaded, expected = load_archive([tmp_path / "archive"], first, last), history.between(first, last)
    np.testing.assert_array_equal(loaded.air, expected.air)
    np.testing.assert_allclose(loaded.weather, expected.weather, atol=1e-3)
    return loaded


def test_files_and_apis_join_into_one_history(stand_in, history, august, fetch, tmp_path):
    stand_in.files = rivm_files(august, "Actueel-jaar", "2023_08") | knmi_files(history.between(FIRST, NOW - 2 * DAY))
    outcome = fetch()
    assert outcome.faults == []
    assert assert_archive_holds(tmp_path, history).stations == history.stations
    assert "model output from Open-Meteo" in " ".join(outcome.notices)
    (modelled,) = (tmp_path / "archive").rglob("*modelled*/*.txt")
    assert modelled.read_text().startswith("# MODELLED, NOT MEASURED")
    assert min(request.query["start"] for request in stand_in.asked("luchtmeetnet")) > "2023-08-31T23"


@pytest.mark.parametrize(
    ("folder", "period", "as_zip"),
    [
        ("Vastgesteld-jaar", "2023", False),
        ("Vastgesteld-jaar", "2023", True),
        ("Actueel-jaar", "2023_08", True),
        ("Voorlopig-jaar", "2023_08", True),
    ],
)
def test_each_of_rivms_folders_is_found_and_fetched_once(
    stand_in, august, clock, fetch, tmp_path, folder, period, as_zip
):
    clock.advance(days=200)
    stand_in.files = rivm_files(august, folder, period, as_zip) | knmi_files(august)
    assert fetch(last=august.last).fetched.total() == 2 + 4 + 12
    assert_archive_holds(tmp_path, august, last=august.last)
    assert fetch(last=august.last).kept == 4 + 12
    assert all(
        request.rest.startswith("Metadata") or request.rest not in stand_in.files for request in stand_in.requests
    )


def test_a_validated_year_outranks_what_was_fetched_before(stand_in, august, clock, fetch, tmp_path):
    fetch(last=august.last)
    validated = replace(august, air=np.round(august.air + 1))
    stand_in.files = rivm_files(validated, "Vastgesteld-jaar", "2023")
    clock.advance(days=400)
    fetch(last=august.last)
    assert_archive_holds(tmp_path, validated, last=august.last)


@pytest.mark.parametrize("gone", [404, "html", 500])
def test_when_knmis_site_is_gone_the_key_gives_measurements(stand_in, history, fetch, tmp_path, gone):
    stand_in.knmi_key = "key"
    stand_in.fail("knmi_files", gone)
    outcome = fetch(last=NOW - DAY)
    assert (outcome.faults, stand_in.asked("open_meteo")) == ([], [])
    assert "come from its EDR API" in outcome.notices[-1]
    assert_archive_holds(tmp_path, history, last=NOW - DAY)


def test_a_refused_key_is_a_fault_and_open_meteo_stands_in(stand_in, history, fetch, tmp_path):
    stand_in.knmi_key = "key"
    assert "key for the EDR API" in fetch(knmi={"key": "wrong"}).faults[0]
    assert_archive_holds(tmp_path, history)


def test_it_resumes_where_it_was_cut_off_and_renews_only_the_last_days(stand_in, history, clock, fetch, tmp_path):
    stand_in.fail("luchtmeetnet", 502, when=lambda request: request.query["start"] > "2023-09-03")
    assert "answered 502" in fetch(SEPTEMBER).faults[0]
    stand_in.heal()
    assert fetch(SEPTEMBER).faults == []
    assert all(r.query["start"] > "2023-09-03" for r in stand_in.asked("luchtmeetnet") if r.query["formula"] == "NO2")
    clock.advance(days=1)
    fetch(SEPTEMBER, NOW + DAY)
    assert min(request.query["start"] for request in stand_in.asked("luchtmeetnet")) > "2023-09-05"
    assert_archive_holds(tmp_path, history, SEPTEMBER, NOW + DAY)
    fetch(FIRST, NOW + DAY)
    assert_archive_holds(tmp_path, history, FIRST, NOW + DAY)


@pytest.mark.parametrize("fault", ["html", "empty", "headers_only"])
def test_a_broken_download_leaves_no_file(stand_in, august, clock, fetch, tmp_path, fault):
    clock.advance(days=400)
    stand_in.fail("all", fault)
    assert fetch(last=august.last).faults
    assert [path.name for path in (tmp_path / "archive").rglob("*") if path.is_file()] in ([], [".fetch.lock"])


def test_it_waits_for_its_budget_and_through_a_429(stand_in, history, clock, fetch, tmp_path, monkeypatch):
    waited, stand_in.rate_limit = [], 100
    monkeypatch.setattr(Deadline, "clock", lambda _: clock().timestamp())
    monkeypatch.setattr(Deadline, "wait", lambda _, s: waited.append(s) or clock.advance(seconds=s + 0.01) or True)
    stand_in.fail("luchtmeetnet", 429, times=1)
    assert fetch(NOW - 12 * DAY).faults == []
    assert len(stand_in.asked("luchtmeetnet")) > 100
    assert waited == pytest.approx([300, 300], abs=1)
    assert_archive_holds(tmp_path, history, NOW - 12 * DAY)


@pytest.mark.parametrize("day", ["2023-01-01", "2023-03-26", "2023-07-15"])
def test_the_api_and_the_files_agree_on_the_hour(tmp_path, day, monkeypatch):
    first, last = parse_hour(day) - 12, parse_hour(day) + 12
    history = simulated_history(first, last, 2)
    with monkeypatch.context() as patch, StandIn(history, Clock(last)) as stand_in:
        patch.setenv("TZ", "Pacific/Auckland")
        time.tzset()
        fetch_history(Services(stand_in.feed_settings(), tmp_path), tmp_path / "archive", first, last, stand_in.now())
        feeding = Feeding(stand_in, tmp_path)
        feeding.poll()
    time.tzset()
    archived = assert_archive_holds(tmp_path, history, first, last)
    np.testing.assert_array_equal(feeding.held.history.between(first, last).air, archived.air)


def test_what_no_source_has_is_named(fetch):
    outcome = fetch(parse_hour("2020-01-01"), parse_hour("2020-03-01"), open_meteo={"enabled": False})
    assert "No source gave PM2.5 for 3 months between 2020-01 and 2020-03." in outcome.notices
    assert "nothing stands in" in outcome.notices[0]


def test_refusals(fetch, tmp_path):
    with pytest.raises(InputError, match="future"):
        fetch(NOW + 5, NOW + 9)
    (tmp_path / "archive").write_text("a file")
    with pytest.raises(ArchiveError, match="Cannot write"):
        fetch()
    (tmp_path / "archive").unlink()
    (tmp_path / "archive").mkdir()
    with FileLock(tmp_path / "archive" / ".fetch.lock"), pytest.raises(ArchiveError, match="Another"):
        fetch()


def test_archived_forecasts_come_from_runs_that_were_out_at_the_issue_hour(stand_in, history, fetch, tmp_path):
    stand_in.previous_run_drift = 1
    last = NOW - 4 * DAY
    assert fetch(last=last, forecasts=True).faults == []
    forecasts = load_weather_forecasts([tmp_path / "archive"], FIRST, last)
    assert list(forecasts) == list(range(FIRST, last + 1))
    for issued in (FIRST, SEPTEMBER - 5, last):
        forecast, came = forecasts[issued], history.between(issued + 1, issued + REACH_HOURS).weather
        days_ahead = np.rint(forecast.values[:, 0, 0] - came[:, 0, 0])
        assert days_ahead.tolist() == ([1] * 21 + [2] * 24 + [3] * 19 + [4] * 8)[:REACH_HOURS]
        assert (np.arange(1, REACH_HOURS + 1) - DAY * days_ahead <= -3).all()
        np.testing.assert_allclose(forecast.values[..., 1:], came[..., 1:], atol=1e-2)
        assert forecast.kind == "forecast"
    assert last + 1 not in forecasts
    assert_archive_holds(tmp_path, history, last=last)
    fetch(last=FIRST + DAY, forecasts=True)
    assert not stand_in.asked("open_meteo")


@pytest.mark.parametrize(
    ("status", "reason", "cure"),
    [
        (400, "The supplied API key is invalid.", "Check `key` under [feeds.open_meteo]"),
        (403, "Not allowed.", "the archives need the Professional plan"),
    ],
)
def test_a_wrong_key_or_plan_at_open_meteo_is_named_and_asked_once(stand_in, fetch, status, reason, cure):
    stand_in.fail("open_meteo", as_json({"error": True, "reason": reason}, status))
    outcome = fetch(parse_hour("2020-01-01"), parse_hour("2020-06-01"), open_meteo={"key": "wrong"})
    assert cure in outcome.faults[0]
    assert len(stand_in.asked("open_meteo")) == 1
    assert "has no weather" not in " ".join(outcome.notices)


def test_a_period_before_an_archive_began_is_a_notice_and_few_requests(stand_in, fetch):
    stand_in.fail("open_meteo", as_json({"error": True, "reason": "'start_date' is out of allowed range"}, 400))
    outcome = fetch(parse_hour("2020-01-01"), parse_hour("2020-12-01"), forecasts=True)
    assert (outcome.faults, len(stand_in.asked("open_meteo"))) == ([], 2 * 3)
    assert "archive of forecasts has no weather for all or part of 2020-01-01" in " ".join(outcome.notices)
