"""From folders of files to one History."""

import io
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from smogcast.errors import ArchiveError
from smogcast.history import WEATHER_COLUMNS, History, weather_grid
from smogcast.hours import Hour, end_of, iso
from smogcast.quantities import POLLUTANT_RANGES, POLLUTANTS, missing, plausible
from smogcast.stations import Station, StationKind


def _hours(moments: pd.Series) -> np.ndarray:
    return np.asarray(moments.to_numpy("datetime64[h]").astype(np.int64))


def _kind(area: str, kind: str) -> StationKind:
    if kind == "achtergrond":
        return "rural" if area == "regionaal" else "urban"
    return "traffic" if kind == "verkeer" else "industrial" if kind == "industrie" else "unknown"


def _wide(path: Path) -> tuple[list[Station], str, pd.DataFrame]:
    lines = path.read_text("latin-1").splitlines()
    at = next(n for n, line in enumerate(lines) if line.startswith("Component"))
    facts = {cells[4]: cells[5:] for cells in (line.split(";") for line in lines[:at])}
    codes = lines[at].split(";")[5:]
    stations = []
    for n, code in enumerate(codes):
        latitude, longitude = map(float, facts["Latitude,Longitude"][n].strip("()").split(","))
        kind = _kind(facts["StationsGebied"][n], facts["StationsType"][n])
        stations.append(Station(code, facts["StationsNaam"][n].strip(), latitude, longitude, kind))
    table = pd.read_csv(path, sep=";", encoding="latin-1", skiprows=at + 1, header=None)
    values = table.iloc[:, 5:].astype(np.float32).set_axis(codes, axis=1)
    values.index = pd.Index(_hours(pd.to_datetime(table[4].str.removesuffix("+01:00"))) - 1)
    return stations, str(table.iloc[0, 0]).replace(".", ""), values.T.groupby(level=0).last().T


def _knmi(path: Path) -> pd.DataFrame:
    with zipfile.ZipFile(path) as archive:
        content = archive.read(archive.namelist()[0])
    table = pd.read_csv(io.BytesIO(content[content.index(b"STN,") :]), skipinitialspace=True)
    return pd.DataFrame(
        {
            "site": table["STN"],
            "hour": _hours(pd.to_datetime(table["YYYYMMDD"], format="%Y%m%d")) + table["HH"],
            "temperature": table["T"] / 10,
            "humidity": table["U"],
            "pressure": table["P"] / 10,
            "wind_speed": table["FH"] / 10,
            "wind_direction": table["DD"].where(table["DD"].between(1, 360)),
            "gust": table["FX"] / 10,
            "radiation": table["Q"] * 10000 / 3600,
            "rain": table["RH"].clip(lower=0) / 10,
            "cloud": table["N"].clip(upper=8),
        }
    )


def load_archive(folders: Sequence[Path], first: Hour, last: Hour) -> History:
    """Exactly the hours `first` to `last`, missing where the files have nothing."""
    years = range(end_of(first).year, end_of(last + 1).year + 1)
    stations: dict[str, Station] = {}
    air, weather = [], []
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        if (found := re.fullmatch(r"(\d{4})_\w+\.csv", path.name)) and int(found[1]) in years:
            listed, pollutant, values = _wide(path)
            stations |= {station.code: station for station in listed}
            air.append((pollutant, values.loc[first:last]))
        elif found := re.fullmatch(r"uurgeg_\d+_(\d{4})-(\d{4})\.zip", path.name):
            if int(found[1]) <= years[-1] and int(found[2]) >= years[0] - 1:
                weather.append(_knmi(path))
    if not air:
        raise ArchiveError(f"The archive has no RIVM measurements from {iso(first)} to {iso(last)}.")
    codes = pd.Index(sorted(stations))
    grid = missing(last - first + 1, len(codes), len(POLLUTANTS))
    for pollutant, values in air:
        rows = values.index.to_numpy()[:, None] - first
        grid[rows, codes.get_indexer(values.columns), POLLUTANTS.index(pollutant)] = values.to_numpy()
    table = pd.concat(weather) if weather else pd.DataFrame(columns=WEATHER_COLUMNS)
    ordered = tuple(stations[code] for code in codes)
    return History(ordered, first, plausible(grid, POLLUTANT_RANGES), weather_grid(table, first, last))
