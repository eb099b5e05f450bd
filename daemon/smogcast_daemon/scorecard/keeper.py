"""The cycle's one way into the record."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from smogcast.core.history import History
from smogcast.core.hours import Hour
from smogcast.core.tables import AirTable
from smogcast.feeds.settings import Peer
from smogcast.forecast.forecast import Forecast
from smogcast.store import Store
from smogcast_daemon.alerts import AlertStatus
from smogcast_daemon.scorecard import alert_record, forecast_record, peer_record
from smogcast_daemon.scorecard.card import PERIODS, Period, Scorecard
from smogcast_daemon.scorecard.correction import Adjustment, corrector
from smogcast_daemon.scorecard.forecast_record import chosen_stations, day_of
from smogcast_daemon.scorecard.record import Kind, Record
from smogcast_daemon.scorecard.schema import SCHEMA
from smogcast_daemon.settings.scorecard import ScorecardSettings


class Scorekeeper:
    """Each cycle calls `score`, `corrected`, `record`, `record_alerts` and `summary`, in that order.

    Histories are screened. Forecasts are those of the whole network, and may have places too.
    """

    def __init__(self, settings: ScorecardSettings, store: Store) -> None:
        self._settings, self._store = settings, store
        store.declare("scorecard", SCHEMA)

    def score(self, hour: Hour, history: History) -> None:
        """Scores what is new or revised up to `hour`, and learns from it. Doing so again changes nothing."""
        known = history.between(history.first, min(hour, history.last))
        with self._record() as record:
            forecast_record.score(record, known)
            corrector.learn(record, hour, known)

    def corrected(self, plain: Forecast) -> Forecast:
        if not self._settings.recalibrate:
            return plain
        with self._record() as record:
            codes = tuple(point.code for point in plain.points if point.kind != "place")
            cams = peer_record.as_known_at(record, "cams", plain.issued, codes, plain.reach)
            return corrector.prepare(record, plain.select(codes), cams).apply(plain)

    def record(
        self, forecast: Forecast, plain: Forecast, history: History, chosen: Sequence[str], fitted: bool = False
    ) -> None:
        """Keeps a forecast as it went out. `chosen` are the user's points, and `fitted` says if the model saw this."""
        codes = [point.code for point in forecast.points if point.kind != "place"]
        own = tuple(code for code in chosen if code in codes)
        with self._record() as record:
            forecast_record.keep(
                record, forecast.select(codes), plain.select(codes), history.select(codes), own, fitted
            )
            record.drop_before(Kind.HIGHEST, record.keep_newest(Kind.DAILY_SUMS, max(PERIODS) + 2))

    def record_alerts(self, status: AlertStatus, history: History) -> None:
        with self._record() as record:
            alert_record.keep(record, status, history)

    def record_peer(self, peer: Peer, hour: Hour, table: AirTable) -> None:
        """Keeps what a peer said in `hour` about the hours after it."""
        with self._record() as record:
            peer_record.keep(record, peer, hour, table)

    def adjustment(self) -> Adjustment:
        """What the latest forecast got, for more points of that hour. Writes nothing."""
        with self._record() as record:
            return corrector.latest(record, self._store.stations(), self._settings.recalibrate)[0]

    def summary(self, hour: Hour) -> Scorecard:
        """The scorecard at `hour`, for the user's stations at the latest forecast. Writes nothing."""
        with self._record() as record:
            codes = chosen_stations(record)
            periods = {days: Period.read(record, hour, days, codes) for days in PERIODS}
            correction = corrector.latest(record, self._store.stations(), self._settings.recalibrate)
            return Scorecard(hour, codes, periods, *correction)

    def forget_before(self, hour: Hour) -> None:
        with self._record() as record:
            for kind in (Kind.CAMS, Kind.ISSUE, Kind.SUMS, Kind.BELOW, Kind.DAY_FORECAST):
                record.drop_before(kind, hour)
            for kind in (Kind.ALERTS, Kind.COUNTED_ALERTS):
                record.drop_before(kind, day_of(hour))

    @contextmanager
    def _record(self) -> Iterator[Record]:
        with self._store.transaction() as connection:
            yield Record(connection)
