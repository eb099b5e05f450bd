"""Which of the user's instruments have been silent, or set aside, for long enough to tell."""

from collections.abc import Collection, Sequence

import numpy as np

from smogcast.core.hours import DAY, Hour
from smogcast.core.points import Point, Station
from smogcast.core.quantities import POLLUTANTS
from smogcast.forecast.days import MIN_COVERAGE
from smogcast.quality.screened import Screened
from smogcast_daemon.alerts.status import Alert, Outage

# An instrument that stopped longer ago than this, before Smogcast watched it, is no news.
_NEWS_HOURS = 7 * DAY


def outages(
    before: Collection[Outage], points: Sequence[Point], screened: Screened, alerts: Collection[Alert], patience: int
) -> list[Outage]:
    """An outage starts after `patience` hours where it matters at once, and else after a day.

    It lasts until the instrument has had a sound day, so that one that comes and goes is told of once.
    """
    network = set(screened.believed.codes)
    stations = [point for point in points if isinstance(point, Station) and point.code in network]
    hour: Hour = screened.believed.last
    columns = screened.believed.positions([station.code for station in stations])
    age = screened.believed.newest(hour, _NEWS_HOURS).age[columns]
    sound = np.isfinite(screened.believed.air[-DAY:, columns]).mean(axis=0) >= MIN_COVERAGE
    doubted = (screened.reasons[-DAY:, columns] > 0).sum(axis=0) > patience / 2
    urgent = doubted | (age.min(axis=1, keepdims=True) > patience)
    alerted, standing = {(alert.station, alert.pollutant) for alert in alerts}, {old.key: old for old in before}

    found = []
    for n, layer in np.argwhere((age > patience) | ~sound).tolist():
        station, pollutant, hours = stations[n], POLLUTANTS[layer], int(age[n, layer])
        limit = patience if urgent[n, layer] or (station.code, pollutant) in alerted else DAY
        outage = Outage(
            station=station.code,
            label=station.label,
            pollutant=pollutant,
            since=hour - hours,
            set_aside=bool(doubted[n, layer]),
        )
        if outage.key in standing or (hours > limit and (hours < _NEWS_HOURS or outage.set_aside)):
            found.append(standing.get(outage.key, outage))
    return found
