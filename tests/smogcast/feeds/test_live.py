"""The three feeds together, over HTTP."""

import logging
import socket
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from smogcast.core.hours import REACH_HOURS
from smogcast.core.points import Place, Station
from smogcast.core.quantities import POLLUTANTS
from smogcast.core.tables import weather_grid
from smogcast.feeds.live import FEED_NAMES
from smogcast.support.errors import FeedError
from tests.support.feeding import NOW, Feeding, reports
from tests.support.stand_in import StandIn
from tests.support.stand_in_replies import Reply, as_json

KEY = "very+secret/key"


def assert_same_weather(table, history, first, last):
    np.testing.assert_array_equal(weather_grid(table, first, last), history.between(first, last).weather)


def test_one_poll_brings_every_value_exactly(stand_in, history, tmp_path):
    feeding = Feeding(stand_in, tmp_path, known=False)
    poll = feeding.poll()
    assert [(report.name, report.ok, report.newest_hour) for report in poll.reports] == [
        (name, True, NOW) for name in FEED_NAMES
    ]
    assert poll.stations == history.stations
    np.testing.assert_array_equal(feeding.held.history.between(NOW - 671, NOW).air, history.between(NOW - 671, NOW).air)
    assert_same_weather(poll.observed, history, NOW - 22, NOW)
    assert_same_weather(poll.modelled, history, NOW - 72, NOW + REACH_HOURS)
    assert (poll.weather_kind, poll.more) == ("forecast", False)
    assert poll.air["hour"].max() == poll.observed["hour"].max() == NOW


def test_weeks_of_weather_that_are_lacking_are_asked_for_once_a_day(stand_in, history, tmp_path):
    feeding = Feeding(stand_in, tmp_path)
    assert_same_weather(feeding.poll().modelled, history, NOW - 671, NOW)
    assert feeding.poll().modelled["hour"].min() == NOW - 72


def test_a_refusal_of_those_weeks_costs_no_forecast(stand_in, tmp_path):
    stand_in.fail("open_meteo", 400, when=lambda request: int(request.query["past_hours"]) > 100)
    assert Feeding(stand_in, tmp_path).poll().weather_kind == "forecast"


def test_without_open_meteo_a_key_fills_those_weeks(stand_in, history, tmp_path):
    stand_in.knmi_key = KEY
    feeding = Feeding(stand_in, tmp_path, open_meteo={"enabled": False})
    weeks = weather_grid(feeding.backfill().observed, NOW - 671, NOW - 72)
    np.testing.assert_allclose(weeks, history.between(NOW - 671, NOW - 72).weather, atol=1e-3)
    assert len(feeding.backfill().observed) == 0


def test_with_a_key_observations_come_from_the_edr_api(stand_in, history, tmp_path):
    stand_in.knmi_key = KEY
    assert_same_weather(Feeding(stand_in, tmp_path).poll().observed, history, NOW - 72, NOW)


def test_an_edr_parameter_that_was_renamed_costs_no_other(stand_in, history, tmp_path):
    stand_in.knmi_key = KEY
    stand_in.fail("knmi", as_json({"detail": "n?"}, 400), when=lambda request: "parameter-name" in request.query)
    assert_same_weather(Feeding(stand_in, tmp_path).poll().observed, history, NOW - 72, NOW)


def test_later_polls_read_a_day_of_observations_again_and_bridge_downtime(stand_in, history, clock, tmp_path):
    stand_in.knmi_key = KEY
    feeding = Feeding(stand_in, tmp_path)
    feeding.poll()
    clock.advance(hours=10)
    observed = feeding.poll().observed
    assert observed["hour"].min() == NOW - 22
    assert_same_weather(observed, history, NOW - 22, NOW + 10)


@pytest.mark.parametrize("feed", FEED_NAMES)
@pytest.mark.parametrize(
    ("fault", "kind"),
    [("html", "bad_reply"), ("wrong_shape", "bad_reply"), (502, "server_error"), (429, "rate_limited")],
)
def test_each_feed_fails_alone(stand_in, tmp_path, feed, fault, kind):
    stand_in.fail(feed, fault)
    poll = Feeding(stand_in, tmp_path).poll()
    assert {report.name: report.error_kind for report in poll.reports if not report.ok} == {feed: kind}
    tables = dict(zip(FEED_NAMES, (poll.air, poll.observed, poll.modelled), strict=True))
    assert [name for name, table in tables.items() if not len(table)] == [feed]


def test_one_weather_site_that_fails_costs_only_itself(stand_in, tmp_path):
    stand_in.fail("knmi", 500, when=lambda request: request.path.endswith("240"))
    poll = Feeding(stand_in, tmp_path).poll()
    assert len(set(poll.observed["site"])) == 11
    assert reports(poll)["knmi"].error_kind == "server_error"


def test_a_forecast_that_ends_early_is_no_forecast(stand_in, history, tmp_path):
    stand_in.history = history.between(history.first, NOW + 10)
    poll = Feeding(stand_in, tmp_path).poll()
    assert (poll.weather_kind, reports(poll)["open_meteo"].error_kind) == ("none", "no_data")
    assert_same_weather(poll.modelled, history, NOW - 72, NOW)


def test_the_deadline_ends_a_trickle_and_keeps_the_other_feeds(stand_in, tmp_path):
    stand_in.fail("luchtmeetnet", "trickle")
    poll = Feeding(stand_in, tmp_path, timeout_seconds=300, knmi={"enabled": False}).poll(seconds=2)
    assert reports(poll)["luchtmeetnet"].error_kind == "timeout"
    assert poll.weather_kind == "forecast"


def test_stop_ends_a_poll_that_hangs(stand_in, tmp_path):
    feeding = Feeding(stand_in, tmp_path, timeout_seconds=300)
    stand_in.fail("all", "hang")
    threading.Timer(0.2, feeding.source.stop).start()
    assert {report.error_kind for report in feeding.poll(seconds=3000).reports} == {"timeout"}


def test_no_network_is_said_plainly(stand_in, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        stand_in.url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        poll = Feeding(stand_in, tmp_path).poll()
    assert {report.error_kind for report in poll.reports} == {"unreachable"}
    assert "Cannot reach Luchtmeetnet at 127.0.0.1: Connection refused" in poll.reports[0].message


def test_feeds_that_are_switched_off_are_not_asked(stand_in, tmp_path):
    poll = Feeding(stand_in, tmp_path, knmi={"enabled": False}, open_meteo={"enabled": False}).poll()
    assert {request.service for request in stand_in.requests} == set(reports(poll)) == {"luchtmeetnet"}


def test_a_wrong_key_is_named_asked_once_and_never_shown(stand_in, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    stand_in.knmi_key = "another"
    stand_in.fail("open_meteo", as_json({"error": True, "reason": f"The key {KEY} is invalid"}, 400))
    poll = Feeding(stand_in, tmp_path, knmi={"key": KEY}, open_meteo={"key": KEY}).poll()
    knmi = reports(poll)["knmi"]
    assert (knmi.error_kind, len(stand_in.asked("knmi"))) == ("refused", 1)
    assert "key for the EDR API" in knmi.message
    assert "The key *** is invalid" in reports(poll)["open_meteo"].message
    assert reports(poll)["open_meteo"].error_kind == "refused"
    assert "Check `key` under [feeds.open_meteo]" in reports(poll)["open_meteo"].message
    assert stand_in.asked("open_meteo")[0].query["apikey"] == KEY
    assert "/v1/forecast" in caplog.text
    assert "secret" not in caplog.text + repr(poll.reports)


def test_a_key_that_cannot_be_read_costs_only_its_feed(stand_in, tmp_path):
    poll = Feeding(stand_in, tmp_path, knmi={"key": {"file": tmp_path / "absent"}}).poll()
    assert [report.ok for report in poll.reports] == [True, False, True]
    assert f"Cannot read the secret in {tmp_path}" in reports(poll)["knmi"].message


def test_a_redirect_to_another_host_is_followed_without_the_keys(stand_in, history, clock, tmp_path):
    with StandIn(history, clock) as other:
        for feed in ("knmi", "open_meteo"):
            location = f"{other.url}/elsewhere?kept=1" + ("&apikey=secret" if feed == "open_meteo" else "")
            stand_in.fail(feed, Reply(302, headers={"Location": location}))
        stand_in.knmi_key = "secret"
        Feeding(stand_in, tmp_path, open_meteo={"key": "secret"}).poll()
    assert len(other.requests) > 1
    assert all(r.query == {"kept": "1"} and "secret" not in str(r.headers) for r in other.requests)


@pytest.mark.parametrize(
    ("air", "knmi", "key", "forecast"),
    [
        ("", "/", None, "/v1"),
        ("/open_api/", "/collections/observations", None, "/v1/forecast"),
        ("/open_api/measurements", "/collections/observations/locations/", None, "/"),
        ("/open_api", "", KEY, ""),
        ("/open_api", "/edr/v1/collections/10-minute-in-situ-meteorological-observations", KEY, ""),
    ],
)
def test_natural_forms_of_the_urls(stand_in, tmp_path, air, knmi, key, forecast):
    stand_in.knmi_key = key
    urls = {name: {"url": stand_in.url + path} for name, path in zip(FEED_NAMES, (air, knmi, forecast), strict=True)}
    found = Feeding(stand_in, tmp_path, **urls).probe()
    assert [report.ok for report in found] == [True] * 3
    assert not stand_in.asked("unknown")


def test_the_probe_names_a_station_that_does_not_exist(stand_in, tmp_path):
    report = Feeding(stand_in, tmp_path, [stand_in.history.codes[0], "NL00000"]).probe()[0]
    assert not report.ok
    assert "no station NL00000" in report.message


def test_a_place_without_stations_can_be_probed(stand_in, tmp_path):
    feeding = Feeding(stand_in, tmp_path, places=[Place("Here", latitude=52, longitude=5)])
    assert [report.ok for report in feeding.probe()] == [True] * 3


def test_the_whole_network_can_be_probed(stand_in, tmp_path):
    feeding = Feeding(stand_in, tmp_path)
    feeding.held = replace(feeding.held, codes=())
    assert [report.ok for report in feeding.probe()] == [True] * 3


def test_the_peers_forecasts_cover_future_hours_only(stand_in, history, tmp_path):
    source = Feeding(stand_in, tmp_path).source
    stations = [history.stations[0], Station("NL00000")]
    no2 = history.between(NOW - 1, NOW + 83).air[:, 0, POLLUTANTS.index("NO2")]

    cams = pd.DataFrame(source.peer_forecast("cams", stations, stand_in.now())).query("pollutant == 'NO2'")
    assert cams["hour"].tolist() == list(range(NOW + 1, NOW + 84))
    np.testing.assert_allclose(cams["value"], (no2[1:-1] + no2[2:]) / 2, rtol=1e-6)

    rivm = pd.DataFrame(source.peer_forecast("rivm", stations, stand_in.now())).query("pollutant == 'NO2'")
    assert rivm["hour"].tolist() == list(range(NOW + 1, NOW + 20))
    assert rivm["value"].tolist()[:2] == [round(no2[0]), round(no2[3])]

    stand_in.fail("cams", 503)
    with pytest.raises(FeedError, match="Open-Meteo answered 503"):
        source.peer_forecast("cams", stations, stand_in.now())


def test_a_hostile_station_name_is_one_printable_line(stand_in, history, tmp_path):
    first = replace(history.stations[0], name="A\x1b[31m\nB\ud800" + "x" * 999)
    stand_in.history = replace(history, stations=(first, *history.stations[1:]))
    name = Feeding(stand_in, tmp_path, known=False).poll().stations[0].name
    assert name.startswith("A[31m Bxx")
    assert len(name) <= 160
