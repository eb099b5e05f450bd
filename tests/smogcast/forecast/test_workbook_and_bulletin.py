import io
import re
import tomllib
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd

from smogcast.forecast import words
from smogcast.forecast.bulletin import days_figure
from smogcast.forecast.day_table import DAY_COLUMNS
from smogcast.forecast.frames import days_frame
from smogcast.forecast.workbook import days_workbook
from tests.support.summaries import BETWEEN, forecast_of, summary_of

NAMES = ("3991", "=1+1", "52.03,5.17", "http://a.b/$x^$", "Súdwest")
SUMMARY = summary_of(forecast_of(tuple(replace(BETWEEN, code=name) for name in NAMES), spread=5, O3=94.48, PM10=44))


def test_the_workbook_has_the_table_with_names_as_text_and_figures_as_numbers():
    content = days_workbook(SUMMARY, "nl", ["HERHALING"])
    days, about = openpyxl.load_workbook(io.BytesIO(content))
    assert [(cell.value, cell.data_type) for cell in days["B"][1::12]] == [(name, "s") for name in NAMES]
    assert (days.title, days["D2"].value, days["J2"].number_format) == ("Dagen", datetime(2023, 9, 8), "0%")  # noqa: DTZ001
    assert about["A1"].value == days["Z2"].value == "HERHALING"
    frame, table = days_frame(SUMMARY).select_dtypes("number"), pd.read_excel(io.BytesIO(content))
    pd.testing.assert_frame_equal(table[frame.columns], frame, check_dtype=False)


def test_the_bulletin_shows_each_name_and_the_figures_rounded_once():
    texts = re.findall(r">([^<]+)</text>", days_figure(SUMMARY, "en", "svg", ["REPLAY"]).decode())
    assert {*NAMES, "REPLAY", "Sat 9 Sep", "94", "44"} < set(texts)
    assert "95" not in texts


def test_a_bulletin_of_many_places_lists_the_worst():
    places = tuple(replace(BETWEEN, code=f"Place {n}", latitude=52 + n / 100) for n in range(30))
    summary = summary_of(forecast_of(places, O3=[[100 + n] for n in range(30)]))
    texts = re.findall(r">([^<]+)</text>", days_figure(summary, "nl", "svg").decode())
    assert [text for text in texts if "Place" in text] == [f"Place {n}" for n in range(29, 4, -1)]
    assert "De 25 slechtste van 30" in texts


def test_both_languages_have_every_text_with_the_same_blanks():
    def blanks(texts):
        if isinstance(texts, dict):
            return {key: blanks(text) for key, text in texts.items()}
        return sorted(re.findall(r"{\w+}", texts)) if isinstance(texts, str) else len(texts)

    texts = tomllib.loads(Path(words.__file__).with_suffix(".toml").read_text("utf-8"))
    assert blanks(texts["nl"]) == blanks(texts["en"])
    assert tuple(texts["en"]["columns"]) == DAY_COLUMNS
