"""What is on screen, against the CSV files, at every station during real smog and an outage."""

import math
import re
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from smogcast.archives.loading import load_archive
from smogcast.core import lki
from smogcast.core.hours import iso, parse_hour
from smogcast.core.places import find_place
from smogcast_daemon.cycle.snapshot import Snapshot
from tests.support.browser import PHONE, web_app
from tests.support.cycling import cycling, moment
from tests.support.needs import shared

SMOG, SILENT_OZONE = parse_hour("2023-09-08T15:00Z"), parse_hour("2023-06-11T17:00Z")
expect.set_options(timeout=30_000)

EVERY_SCREEN = """async (codes) => {
    // Drawing the map and the curves would take most of the time, and they hold no figure of their own.
    for (const id of ["overview", "scorecard"]) document.getElementById(id).style.display = "none";
    const all = (within, selector, read) => [...within.querySelectorAll(selector)].map(read);
    const text = (element) => element?.textContent;
    const screens = {};
    for (const code of codes) {
        history.pushState(null, "", `?place=${code}`);
        dispatchEvent(new PopStateEvent("popstate"));
        while (!text(document.querySelector(".place")).includes(code)) await new Promise((next) => setTimeout(next, 5));
        screens[code] = {
            now: text(document.querySelector("#now h2 strong")),
            state: text(document.querySelector("#alert-state")),
            alerts: all(document, ".alert summary strong", text),
            days: all(document, ".day", (day) => ({
                date: day.dataset.date,
                step: text(day.querySelector(".badge")),
                bars: all(day, "[data-at]", (bar) => [bar.dataset.at, +text(bar.firstChild), bar.matches(".best")]),
                cleanest: text(day.querySelector(".cleanest strong")),
            })),
            cells: all(document, ".figures td[data-date]", (cell) => [
                cell.closest("article").dataset.pollutant, cell.dataset.date, cell.parentNode.classList[0], text(cell),
            ]),
        };
    }
    return screens;
}"""


class Replayed(NamedTuple):
    snapshot: Snapshot
    steps: pd.Series  # by station and hour
    days: pd.DataFrame


@pytest.fixture(scope="module")
def archive():
    folders = [shared(f"data/{name}") for name in ("rivm", "rivm-derived", "knmi")]
    return load_archive(folders, parse_hour("2023-05-20"), parse_hour("2023-09-14"))


def replayed(history, hour, folder, **settings):
    settings = {"stations": "all", "alerts": {"presets": ["dutch"]}} | settings
    with cycling(folder, history, **settings) as cycle:
        snapshot = cycle.run(moment(hour))
    assert not snapshot.problems
    hours, days = (pd.read_csv(folder / "forecasts" / name) for name in ("latest-72h.csv", "days.csv"))
    hours["step"] = [
        sum(value >= bound for bound in lki.LOWER_BOUNDS[name])
        for name, value in zip(hours["pollutant"], hours["p50"], strict=True)
    ]
    return Replayed(snapshot, hours.groupby(["station", "valid_at"])["step"].max(), days)


@pytest.fixture(scope="module")
def smog(archive, tmp_path_factory):
    return replayed(archive, SMOG, tmp_path_factory.mktemp("smog"))


def every_screen(visit, snapshot):
    codes = [point.code for point in snapshot.stations]
    assert len(codes) > 80
    page = visit(snapshot, **PHONE)
    return page, page.evaluate(EVERY_SCREEN, codes)


def projection(page):
    """From a point to its pixel on the map."""
    picture = page.locator(".pane > svg")
    left, top = map(float, picture.get_attribute("data-origin").split(","))
    scale = float(picture.get_attribute("data-scale"))
    return lambda point: (left + scale * point.position_km[0], top - scale * point.position_km[1])


def whole(value):
    return math.floor(value + 0.5)


def chance(share):
    return "< 5%" if share < 0.05 else "> 95%" if share > 0.95 else f"{whole(100 * share)}%"


def local(stamp, shift=0):
    return pd.Timestamp(stamp).tz_convert("Europe/Amsterdam") + pd.Timedelta(hours=shift)


def assert_days_are_the_csv(screens, steps, hour):
    for code, screen in screens.items():
        shown = [(at, step) for day in screen["days"] for at, step, _ in day["bars"]]
        assert shown == list(steps[code].items())[: len(shown)], code
        assert (shown[0][0], len(screen["days"]), local(shown[-1][0]).hour) == (iso(hour + 1), 3, 0)
        for day in screen["days"]:
            assert day["step"] == str(max(step for _, step, _ in day["bars"])), code
            daytime = [bar for bar in day["bars"] if 7 <= local(bar[0], -1).hour < 21]
            best = [bar for bar in daytime if bar[2]]
            assert max(bar[1] for bar in best) == min(max(one[1], two[1]) for one, two in pairwise(daytime)), code
            assert day["cleanest"] == f"{local(best[0][0], -1):%H:%M}–{local(best[1][0]):%H:%M}", code


def test_every_stations_screen_has_the_figures_of_the_csv(visit, smog):
    _, screens = every_screen(visit, smog.snapshot)
    assert_days_are_the_csv(screens, smog.steps, SMOG)
    cells = {(code, *cell[:3]): cell[3] for code, screen in screens.items() for cell in screen["cells"]}
    expected = {}
    for row in smog.days.itertuples():
        key = (row.station, row.pollutant, row.date)
        expected[*key, "daily"] = f"{whole(row.p50)} {whole(row.p10)}–{whole(row.p90)}"
        expected[*key, "daily-chance"] = chance(row.probability)
        expected[*key, "peak"] = f"{whole(row.peak_p50)} {whole(row.peak_p10)}–{whole(row.peak_p90)}"
        if row.pollutant in ("O3", "NO2"):
            expected[*key, "peak-chance"] = chance(row.peak_probability)
    assert cells == expected

    # An alert quotes a day's peak, and no figure of its own.
    ozone = [(code, words) for code, screen in screens.items() for words in screen["alerts"] if "zone" in words]
    assert ozone
    for code, words in ozone:
        peaks = {text.split()[0] for key, text in cells.items() if key[:2] == (code, "O3") and key[3] == "peak"}
        assert peaks & set(re.findall(r"\d+", words)), (code, words)


def test_the_list_the_map_and_the_api_have_the_worst_station_first(visit, smog):
    page = visit(smog.snapshot)
    page.click("#fold-own")
    rows = page.locator("#list-own a").evaluate_all("all => all.map((a) => [a.dataset.place, +a.firstChild.innerText])")
    worst = smog.steps.groupby("station").head(24).groupby("station").max().to_dict()
    assert dict(rows) == worst
    assert [step for _, step in rows] == sorted(worst.values(), reverse=True)
    stations = web_app(lambda: smog.snapshot).test_client().get("/api/v1/stations").json["stations"]
    assert [code for code, _ in rows] == [station["code"] for station in sorted(stations, key=lambda s: s["rank"])]

    markers = page.locator(".marker").evaluate_all(
        "all => all.map((dot) => [dot.dataset.station, +dot.dataset.step, dot.cx.baseVal.value, dot.cy.baseVal.value])"
    )
    pixels = dict(zip(smog.snapshot.measured.codes, map(projection(page), smog.snapshot.stations), strict=True))
    assert {code: step for code, step, *_ in markers} == worst
    assert max(math.dist(drawn, pixels[code]) for code, _, *drawn in markers) < 0.01


@pytest.mark.usefixtures("no_allowance")
def test_a_tap_among_the_stations_opens_the_place_under_the_finger_and_shows_it(visit, smog):
    page = visit(smog.snapshot, **PHONE)
    towns = {name: find_place(name) for name in ("Rotterdam", "Amsterdam", "Delft", "Gouda", "Harlingen")}
    for name, point in (towns | {p.name: p for p in smog.snapshot.stations if p.code == "NL10807"}).items():
        x, y = projection(page)(point)
        page.locator(".pane > svg").tap(position={"x": x + 1, "y": y - 1})
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator("h1")).to_be_in_viewport()
        expect(page.locator("#pin")).to_have_count(1)


def test_after_22_silent_hours_no_screen_reassures(visit, archive, tmp_path):
    air = archive.air.copy()
    air[SMOG - archive.first + 1 :] = np.nan
    outage = replayed(replace(archive, air=air), SMOG + 22, tmp_path)
    page, screens = every_screen(visit, outage.snapshot)
    assert {(screen["now"], screen["state"]) for screen in screens.values()} == {("Unknown", "Alerts unknown")}
    assert_days_are_the_csv(screens, outage.steps, SMOG + 22)
    expect(page.locator(".notice.danger")).to_contain_text("The last came 22 hours ago. Luchtmeetnet sends no data.")


def test_a_silent_ozone_analyser_during_smog_gives_a_labelled_estimate(visit, archive, tmp_path):
    page = visit(replayed(archive, SILENT_OZONE, tmp_path, stations=("NL10738",)).snapshot)
    expect(page.locator("#now .verdict p")).to_contain_text("Estimated ozone")
    assert int(page.inner_text("#now .badge.estimated")) >= 7
