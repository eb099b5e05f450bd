"""Other people's forecasts of the air, for the scorecard and the correction."""

import math
from collections.abc import Iterator, Sequence

from smogcast.core.hours import Hour
from smogcast.core.points import Point
from smogcast.core.tables import AirTable
from smogcast.feeds.deadline import Deadline
from smogcast.feeds.faults import FeedFaultError
from smogcast.feeds.luchtmeetnet import Luchtmeetnet, Readings, air_table
from smogcast.feeds.open_meteo import cams_forecast
from smogcast.feeds.services import Services
from smogcast.feeds.settings import Peer

_RIVM_POLLUTANTS = ("NO2", "O3", "PM10")
_POINTS_PER_REQUEST = 50


def peer_forecast(
    peer: Peer, points: Sequence[Point], services: Services, deadline: Deadline, newest: Hour
) -> AirTable:
    """The hours to come, at as many of the points as time and budget allow.

    Raises FeedError if a fault leaves nothing.
    """
    located = [point for point in points if point.latitude is not None]
    parts = _cams(located, services, deadline) if peer == "cams" else _rivm(located, services, deadline, newest)
    readings: Readings = {}
    try:
        for part in parts:
            readings |= {key: value for key, value in part.items() if key[2] > newest and not math.isnan(value)}
    except FeedFaultError:
        if not readings:
            raise
    return air_table(readings)


def _cams(points: Sequence[Point], services: Services, deadline: Deadline) -> Iterator[Readings]:
    with services.air_quality(deadline) as client:
        for start in range(0, len(points), _POINTS_PER_REQUEST):
            yield cams_forecast(client, points[start : start + _POINTS_PER_REQUEST])


def _rivm(points: Sequence[Point], services: Services, deadline: Deadline, newest: Hour) -> Iterator[Readings]:
    with services.luchtmeetnet(deadline, services.brisk_pace) as client:
        api = Luchtmeetnet(client, newest)
        for point in points:
            for pollutant in _RIVM_POLLUTANTS:
                yield api.model_forecast(point, pollutant)
