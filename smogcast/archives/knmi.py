"""KNMI's hourly observations: decade files, and the text and JSON replies of its uurgegevens service."""

import json
from collections.abc import Container, Iterator
from typing import TextIO

import numpy as np
import pandas as pd

from smogcast.archives.columns import by_row, hours_since_1970
from smogcast.archives.finding import KNMI_NAME, ArchiveFile
from smogcast.archives.notices import Notices
from smogcast.archives.sheet import Sheet
from smogcast.core.hours import DAY, Hour, end_of
from smogcast.core.points import WEATHER_SITES

# KNMI's column: (variable, what one step of the column is in the variable's unit)
KNMI_COLUMNS = {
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
_CODES: dict[str, dict[int, float]] = {"dd": {0: np.nan, 990: np.nan}, "rh": {-1: 0}, "n": {9: 8}}


def text_weather(sheet: Sheet, first: Hour, last: Hour, notices: Notices) -> Iterator[pd.DataFrame]:
    """Tables with the columns of WEATHER_ROW, for the weather sites. They may reach beyond the period."""
    site, day = sheet.column("stn"), sheet.column("yyyymmdd")
    names = ["h" if "h" in sheet.names else "hh", *(name for name in KNMI_COLUMNS if name in sheet.names)]
    numbers = [sheet.column(name) for name in names]
    seen: set[float] = set()
    for table in sheet.tables([site, day], numbers, _other_years(sheet, first, last)):
        sites, days = _numbers(table[site]), _first_hours(table[day])
        if (unnumbered := np.isnan(sites) & ~np.isnan(days)).any():
            raise sheet.fault_at(table[site], unnumbered, "is not a station number. Write it as 260.")
        seen.update(np.unique(sites[~np.isnan(sites)]).tolist())
        ours = np.isin(sites, list(WEATHER_SITES))
        rows, sites, days = table[ours], sites[ours], days[ours]
        steps = pd.DataFrame(sheet.numbers_in(rows[numbers]), rows.index, names)
        for name, column in zip(names, numbers, strict=True):
            if (broken := steps[name] % 1 > 0).any():
                raise sheet.fault_at(rows[column], broken, "is not a whole number. Keep KNMI's own units.")
        if (wrong := ~steps[names[0]].between(1, DAY)).any():
            raise sheet.fault_at(rows[numbers[0]], wrong, "is not an hour from 1 to 24. Keep KNMI's own hours.")
        if np.isnan(days).any():
            raise sheet.fault_at(rows[day], np.isnan(days), "is not a date. Write it as 20230906.")
        yield _weather(sites.astype(np.int64), days + steps[names[0]].to_numpy(), steps)
    _name_what_is_unusable(sheet.file, seen, names, notices)


def json_weather(file: ArchiveFile, text: TextIO, notices: Notices) -> pd.DataFrame:
    cure = "Download it again, or remove it."
    try:
        names = ["station_code", "date", "hour", *map(str.upper, KNMI_COLUMNS)]
        given = json.loads(text.read().lstrip("\ufeff"))
        records = pd.DataFrame([[record.get(name) for name in names] for record in given], columns=names)
        steps = records.drop(columns="date").astype(np.float64).rename(columns=str.lower)
        starts = pd.to_datetime(records["date"].astype("string"), format="ISO8601", utc=True, errors="coerce")
        days = hours_since_1970(pd.DatetimeIndex(starts))
    except json.JSONDecodeError as error:
        raise file.fault(f"its JSON is broken. {cure}", error.lineno) from error
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise file.fault(f"it is not a list of KNMI's hourly records. {cure}") from error
    if (wrong := (days % DAY != 0) | ~steps["hour"].isin(range(1, DAY + 1))).any():
        raise file.fault(f"record {np.argmax(wrong) + 1} has no date in UTC, or no hour from 1 to 24. {cure}")
    columns = {name.lower() for record in given for name in record}
    _name_what_is_unusable(file, set(steps["station_code"].dropna()), columns, notices)
    steps = steps[ours := steps["station_code"].isin(list(WEATHER_SITES))].clip(-1e6, 1e6)
    return _weather(steps["station_code"].to_numpy(np.int64), days[ours] + steps["hour"].to_numpy(), steps)


def _name_what_is_unusable(file: ArchiveFile, sites: set[float], columns: Container[str], notices: Notices) -> None:
    if sites and not sites & WEATHER_SITES.keys():
        used = ", ".join(map(str, WEATHER_SITES))
        notices.skipped(file.path, f"KNMI station {min(sites):g} is not one of those that models use ({used}).")
    elif absent := [f"{name.upper()} ({meant})" for name, (meant, _) in KNMI_COLUMNS.items() if name not in columns]:
        lack = f"there is no column {', '.join(absent)}."
        notices.incomplete(file.path, f"{lack} Models need T, FH, DD and all but one of the others: ask KNMI for all.")


def _other_years(sheet: Sheet, first: Hour, last: Hour) -> tuple[str, ...]:
    """How the lines of a decade file start in the years that are not wanted, which are most of it."""
    named = KNMI_NAME.fullmatch(sheet.file.path.name)
    if not named or sheet.names[:2] != ["stn", "yyyymmdd"]:
        return ()
    wanted = range(end_of(first - 1).year, end_of(last).year + 1)
    years = range(int(named["year"]), int(named["last_year"]) + 1)
    return tuple(f"{named['site']:>5},{year}" for year in years if year not in wanted)


def _numbers(cells: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(cells.cat.categories.astype(str).str.strip().to_numpy(object), errors="coerce")
    return by_row(numbers.astype(np.float64), cells)


def _first_hours(days: pd.Series) -> np.ndarray:
    """The start of each day of a column of categories, in hours since 1970; NaN for what is no date."""
    digits = days.cat.categories.astype(str).str.strip().str.replace(r"[-/]|\.0$", "", regex=True)
    starts = pd.to_datetime(digits.where(digits.str.fullmatch(r"(19|20|21)\d{6}")), format="%Y%m%d", errors="coerce")
    return by_row(hours_since_1970(starts), days)


def _weather(sites: np.ndarray, hours: np.ndarray, steps: pd.DataFrame) -> pd.DataFrame:
    columns = {"site": sites, "hour": hours.astype(np.int64)}
    for name, (variable, step) in KNMI_COLUMNS.items():
        values = steps[name].to_numpy() if name in steps else np.full(len(steps), np.nan)
        for code, meaning in _CODES.get(name, {}).items():
            values = np.where(values == code, meaning, values)
        columns[variable] = values * step
    return pd.DataFrame(columns)
