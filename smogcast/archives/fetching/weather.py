"""KNMI's decade files, and for the hours after them the EDR API or Open-Meteo's archive, in KNMI's text layout."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from smogcast.archives.collection import Collection
from smogcast.archives.fetching.api_files import WeatherApi, fetch_from_api
from smogcast.archives.fetching.file_host import FileHost
from smogcast.archives.fetching.job import Job, months, patiently, years
from smogcast.archives.finding import find_files
from smogcast.archives.knmi import KNMI_COLUMNS
from smogcast.archives.loading import read_file
from smogcast.core.hours import DAY, Hour, end_of, iso, parse_hour
from smogcast.core.points import WEATHER_SITES
from smogcast.feeds.client import Client
from smogcast.feeds.knmi import hourly_history
from smogcast.feeds.open_meteo import weather_archive
from smogcast.support.errors import ArchiveError
from smogcast.support.progress import progress

# In the order of their names, a later file's values replace an earlier one's.
_MODELLED, _EDR, _DECADES = "weather/1-modelled-open-meteo/{}.txt", "weather/2-knmi-edr/{}.txt", "weather/3-knmi"


def _knmi_lines(table: pd.DataFrame) -> list[str]:
    starts = table["hour"].to_numpy(np.int64) - 1
    days = np.char.replace(np.datetime_as_string((starts // DAY).astype("datetime64[D]")), "-", "")
    columns: dict[str, Any] = {"STN": table["site"].to_numpy(), "YYYYMMDD": days, "HH": starts % DAY + 1}
    for name, (variable, step) in KNMI_COLUMNS.items():
        steps = (table[variable] / step).round().astype("Int64")
        # In KNMI's files north is 360, and 0 is calm.
        columns[name.upper()] = (steps.replace(0, 360) if name == "dd" else steps).array
    return f"# {pd.DataFrame(columns).to_csv(index=False)}".splitlines()


def _edr_history(client: Client, first: Hour, last: Hour) -> pd.DataFrame:
    tables = [patiently(partial(hourly_history, client, site, first, last)) for site in WEATHER_SITES]
    return pd.DataFrame(np.concatenate(tables))


_EDR_API = WeatherApi(
    "KNMI's EDR API", _EDR, "Measured by KNMI (CC BY 4.0), from its EDR API", years, _edr_history, _knmi_lines
)
_OPEN_METEO = WeatherApi(
    "Open-Meteo's archive (modelled, not measured)",
    _MODELLED,
    "MODELLED, NOT MEASURED: weather forecasts for KNMI's stations, from Open-Meteo.com (CC BY 4.0)",
    months,
    lambda client, first, last: pd.DataFrame(patiently(partial(weather_archive, client, first, last))),
    _knmi_lines,
)


def fetch_weather(job: Job) -> None:
    gaps = _fetch_decades(job)
    if not gaps:
        return
    settings, start = job.services.settings, iso(min(gap.start for gap in gaps))
    if settings.knmi.key:
        with job.services.knmi(job.deadline) as client:
            if fetch_from_api(job, _EDR_API, client, gaps):
                job.outcome.notices.append(f"KNMI's files lack hours from {start} on, so those come from its EDR API.")
                return
    if not settings.open_meteo.enabled:
        cure = "Set `key` under [feeds.knmi], or switch on [feeds.open_meteo]."
        job.outcome.notices.append(f"KNMI's files lack hours from {start} on, and nothing stands in for them. {cure}")
        return
    with job.services.weather_archive(job.deadline) as client:
        if fetch_from_api(job, _OPEN_METEO, client, gaps):
            cure = "A `key` under [feeds.knmi] gets measurements instead."
            job.outcome.notices.append(
                f"KNMI's files lack hours from {start} on, so those are model output from Open-Meteo's archive. {cure}"
            )


def _fetch_decades(job: Job) -> set[range]:
    """Gives the hours that some site's files lack."""
    first_year, last_year = end_of(job.first - 1).year, end_of(job.last - 1).year
    wanted = [
        (year, site) for year in range((first_year - 1) // 10 * 10 + 1, last_year + 1, 10) for site in WEATHER_SITES
    ]
    gaps = set()
    with job.services.knmi_files(job.deadline) as client, progress("KNMI's files", len(wanted)) as report:
        host = FileHost(client, job.scratch)
        for done, (year, site) in enumerate(wanted, 1):
            first = max(job.first, int(np.datetime64(str(year), "h").astype(np.int64)) + 1)
            last = min(job.last, parse_hour(f"{year + 10}-01-01"))
            path = job.folder / _DECADES / f"uurgeg_{site}_{year}-{year + 9}.zip"
            gaps.add(range(_obtain(job, host, path, first, last) + 1, last + 1))
            report(done)
    # The site is being retired, so its failure is expected and no fault.
    job.outcome.notices += host.faults[:1]
    return gaps - {range(0)}


def _obtain(job: Job, host: FileHost, path: Path, first: Hour, last: Hour) -> Hour:
    """Gives the last of these hours that the file has."""
    reached = _reach(path, first, last) if path.exists() else first - 1
    if reached == last or job.is_fresh(path):
        job.outcome.kept += 1
        return reached
    with host.download(path.name) as download:
        if download and (further := _reach(download, first, last)) > reached:
            with download.open("rb") as content:
                job.keep(content, path, "KNMI's decade files")
            reached = further
    return reached


def _reach(path: Path, first: Hour, last: Hour) -> Hour:
    collection, files = Collection(first, last), 0
    for file in find_files([path], first, last):
        read_file(file, collection)
        files += 1
    if not files:
        raise ArchiveError(f"Cannot read {path}: it holds no file of KNMI's. Download it again, or remove it.")
    rows = np.flatnonzero(np.isfinite(collection.history().weather).any(axis=(1, 2)))
    return first + int(rows[-1]) if len(rows) else first - 1
