import numpy as np

from smogcast.archives.loading import load_archive
from smogcast.core.hours import DAY, parse_hour
from smogcast.forecast.forecaster import Forecaster
from smogcast.forecast.past import joined_past
from smogcast.inputs.weather_noise import forecast_from_measured
from smogcast.model.runner import Model
from smogcast.quality.screen import screen
from smogcast_daemon.alerts.evaluation import Alerts
from smogcast_daemon.settings.alerts import AlertSettings
from tests.support.cycling import moment
from tests.support.needs import shared
from tests.support.watching import with_readings

CODE = "NL10641"
STOPS, CLEAN, JULY = map(parse_hour, ("2019-06-25T15:00Z", "2019-07-02T00:00Z", "2019-07-25T10:00Z"))


def test_an_alert_whose_instrument_stops_ends_in_clean_air_and_the_next_smog_is_announced(store):
    air = load_archive([shared("data")], STOPS - 30 * DAY, JULY + 4 * DAY)
    air = with_readings(air, CODE, "O3", STOPS + 1, np.full(JULY - STOPS, np.nan))
    forecaster = Forecaster(Model(), screen(air).believed, STOPS, JULY)
    alerts, course, outages = Alerts(AlertSettings(presets=["sensitive"]), store), [], set()
    for hour in (STOPS, CLEAN, CLEAN + 1, CLEAN + 2, JULY):
        screened = screen(air.between(hour - 15 * DAY, hour))
        forecast = forecaster.issue(hour, [CODE], forecast_from_measured("noisy", air, hour))
        past = joined_past(screened.believed, forecast.points, hour, estimate=forecast.estimate_now)
        status = alerts.evaluate(moment(hour), screened, past, forecast, None)
        course += [(hour, one.kind, one.alert.estimated) for one in status.events if one.alert.pollutant == "O3"]
        outages |= {outage.key for outage in status.outages}
    assert course == [(STOPS, "firing", False), (CLEAN + 2, "resolved", True), (JULY, "firing", True)]
    assert f"{CODE}/O3" in outages
