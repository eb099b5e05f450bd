"""Features of an hour that are known for ever: the Dutch working day, the season and the sun."""

from functools import cache

import numpy as np
from dateutil.easter import easter
from holidays import country_holidays

from smogcast.core.hours import DAY, SECONDS_PER_HOUR, Hour, local_end_of
from smogcast.core.quantities import Floats

CALENDAR = (
    *(f"clock_{wave}{harmonic}" for harmonic in (1, 2, 3) for wave in ("sin", "cos")),
    "season_sin",
    "season_cos",
    "sun",
    "sun_rising",
    "monday",
    "friday",
    "saturday",
    "rest_day",
    "rush_hour",
    "year_end",
    "fireworks_eve",
    "fireworks_peak",
    "fireworks_after",
    "easter_fires",
    "fireworks_banned",
)
# The New Years without consumer fireworks: two during the pandemic, and all since the ban of August 2026.
_BANNED_YEARS, _BANNED_FROM = np.array(["2021", "2022"], "datetime64[Y]"), np.datetime64("2027")
_LATITUDE, _LONGITUDE = np.radians(52.1), 5.18


@cache
def _holidays(year: int) -> list[np.datetime64]:
    # Good Friday and Liberation Day are working days for most people.
    days = country_holidays("NL", years=year, language="nl").items()
    return [np.datetime64(day) for day, name in days if name.lower() not in ("goede vrijdag", "bevrijdingsdag")]


def calendar_features(first: Hour, last: Hour) -> Floats:
    """(hour, CALENDAR), taken at the middle of each hour."""
    middle = np.arange(first, last + 1) - 0.5
    offsets = [(local_end_of(hour).hour - hour) % DAY for hour in range(first - 1, last)]
    local = ((middle + offsets) * SECONDS_PER_HOUR).astype("datetime64[s]")

    def hours_since(moments: np.ndarray) -> np.ndarray:
        return np.asarray((local - moments) / np.timedelta64(1, "h"))

    date, year = local.astype("datetime64[D]"), local.astype("datetime64[Y]")
    clock, weekday = hours_since(date), (date - np.datetime64("2001-01-01")).astype(np.int64) % 7  # from a Monday
    years = range(year[0].item().year, year[-1].item().year + 1)
    rest_day = (weekday == 6) | np.isin(date, [day for number in years for day in _holidays(number)])

    season = 2 * np.pi * (hours_since(year) // DAY + 1) / 365.25
    declination = np.radians(-23.44) * np.cos(season + 2 * np.pi * 10 / 365.25)
    hour_angle = np.radians(15 * (middle % 24 - 12) + _LONGITUDE)
    sun = np.sin(_LATITUDE) * np.sin(declination) + np.cos(_LATITUDE) * np.cos(declination) * np.cos(hour_angle)

    nearest_year = (local + np.timedelta64(183, "D")).astype("datetime64[Y]")
    new_year = hours_since(nearest_year)
    banned = np.isin(nearest_year, _BANNED_YEARS) | (nearest_year >= _BANNED_FROM)
    since_easter = hours_since(np.array(list(map(easter, years)), "datetime64[D]")[(year - year[0]).astype(np.int64)])
    rush = np.exp(-(((clock - 8) / 1.5) ** 2)) + np.exp(-(((clock - 17.5) / 2) ** 2))
    columns = [
        *(wave(2 * np.pi * harmonic * clock / 24) for harmonic in (1, 2, 3) for wave in (np.sin, np.cos)),
        np.sin(season),
        np.cos(season),
        2 * sun,
        -np.sin(hour_angle),
        weekday == 0,
        weekday == 4,
        weekday == 5,
        rest_day,
        rush * ((weekday < 5) & ~rest_day),
        (new_year > -8 * 24) & (new_year < 2 * 24),
        (new_year < 0) * np.exp(-np.abs(new_year) / 6),
        (new_year > 0) * np.exp(-np.abs(new_year - 0.5) / 1.5),
        (new_year > 0) * np.exp(-np.abs(new_year) / 8),
        np.exp(-(((since_easter - 24) / 6) ** 2)),
        banned * ((new_year > -DAY) & (new_year < DAY)),
    ]
    return np.stack(columns, axis=-1).astype(np.float32)
