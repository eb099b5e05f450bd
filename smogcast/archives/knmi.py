"""KNMI's hourly observations: decade files, and the text and JSON replies of its uurgegevens service."""

import json
from collections.abc import Iterator
from typing import TextIO

import numpy as np
import pandas as pd

from smogcast.archives.finding import KNMI_NAME, ArchiveFile
from smogcast.archives.sheet import Sheet, words_in
from smogcast.hours import DAY, Hour, end_of
from smogcast.stations import WEATHER_SITES

# KNMI's column: (variable, what one step of the column is in the variable's unit)
_COLUMNS = {
    "t": ("temperature", 0.1),
    "u": ("humidity", 1),
    "p": ("pressure", 0.1),
    "fh": ("wind_speed", 0.1),
    "dd": ("wind_direction", 1),
    "fx": ("gust", 0.1),
    "q": ("radiation", 10_000 / 3600),
    "rh": ("rain", 0.1),
    "n": ("cloud", 1),
}
# Column: {code: what it stands for}. Calm and variable wind, a trace of rain, and a sky that cannot be seen.
_CODES = {"dd": {0: np.nan, 990: np.nan}, "rh": {-1: 0}, "n": {9: 8}}
_SITE_WORDS = {form: site for site in WEATHER_SITES for form in (str(site), f"{site}.0")}


def text_weather(sheet: Sheet, first: Hour, last: Hour) -> Iterator[pd.DataFrame]:
    """Tables of WEATHER_COLUMNS for the weather sites. They may reach beyond the period."""
    site, day = sheet.column("stn"), sheet.column("yyyymmdd")
    names = ["h" if "h" in sheet.names else "hh", *(name for name in _COLUMNS if name in sheet.names)]
    numbers = [sheet.column(name) for name in names]
    for table in sheet.tables([site, day], numbers, _other_years(sheet, first, last)):
        sheet.check_filled(table, site, day, "station number")
        rows = table[words_in(table[site]).isin(list(_SITE_WORDS))]
        steps = pd.DataFrame(sheet.numbers_in(rows[numbers]), rows.index, names)
        for name, column in zip(names, numbers, strict=True):
            if (broken := steps[name] % 1 > 0).any():
                raise sheet.fault_at(rows[column], broken, "is not a whole number. Keep KNMI's own units.")
        if (wrong := ~steps[names[0]].between(1, DAY)).any():
            raise sheet.fault_at(rows[numbers[0]], wrong, "is not an hour from 1 to 24. Keep KNMI's own hours.")
        days = _first_hours(rows[day])
        if np.isnan(days).any():
            raise sheet.fault_at(rows[day], np.isnan(days), "is not a date. Write it as 20230906.")
        sites = words_in(rows[site]).map(_SITE_WORDS, na_action=None)
        yield _weather(np.asarray(sites, np.int64), days + steps[names[0]].to_numpy(), steps)


def json_weather(file: ArchiveFile, text: TextIO) -> pd.DataFrame:
    cure = "Download it again, or remove it."
    try:
        names = ["station_code", "date", "hour", *map(str.upper, _COLUMNS)]
        records = pd.DataFrame([[record.get(name) for name in names] for record in json.load(text)], columns=names)
        steps = records.drop(columns="date").astype(np.float64).rename(columns=str.lower)
        days = _first_hours(records["date"].astype("string").str[:10].astype("category"))
    except json.JSONDecodeError as error:
        raise file.fault(f"its JSON is broken. {cure}", error.lineno) from error
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise file.fault(f"it is not a list of KNMI's hourly records. {cure}") from error
    if (wrong := np.isnan(days) | ~steps["hour"].isin(range(1, DAY + 1))).any():
        raise file.fault(f"record {np.argmax(wrong) + 1} has no date, or no hour from 1 to 24. {cure}")
    steps = steps[ours := steps["station_code"].isin(list(WEATHER_SITES))].clip(-1e6, 1e6)
    return _weather(steps["station_code"].to_numpy(np.int64), days[ours] + steps["hour"].to_numpy(), steps)


def _other_years(sheet: Sheet, first: Hour, last: Hour) -> tuple[str, ...]:
    """How the lines of a decade file start in the years that are not wanted, which are most of it."""
    named = KNMI_NAME.fullmatch(sheet.file.path.name)
    if not named or sheet.names[:2] != ["stn", "yyyymmdd"]:
        return ()
    wanted = range(end_of(first - 1).year, end_of(last).year + 1)
    years = range(int(named["year"]), int(named["last_year"]) + 1)
    return tuple(f"{named['site']:>5},{year}" for year in years if year not in wanted)


def _first_hours(days: pd.Series) -> np.ndarray:
    """The start of each day of a column of categories, in hours since 1970; NaN for what is no date."""
    digits = days.cat.categories.astype(str).str.strip().str.replace(r"[-/]|\.0$", "", regex=True)
    starts = pd.to_datetime(digits.where(digits.str.fullmatch(r"(19|20|21)\d{6}")), format="%Y%m%d", errors="coerce")
    hours = (starts.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "h")
    return np.asarray(np.append(hours, np.nan)[days.cat.codes])


def _weather(sites: np.ndarray, hours: np.ndarray, steps: pd.DataFrame) -> pd.DataFrame:
    columns = {"site": sites, "hour": hours.astype(np.int64)}
    for name, (variable, step) in _COLUMNS.items():
        values = steps[name].to_numpy() if name in steps else np.full(len(steps), np.nan)
        for code, meaning in _CODES.get(name, {}).items():
            values = np.where(values == code, meaning, values)
        columns[variable] = values * step
    return pd.DataFrame(columns)
