"""Against Debian's Alertmanager. tests/config follows an episode through the running daemon."""

import requests

from smogcast_daemon.alerts.delivery import send_test
from tests.support.alerting import Hook, Watch
from tests.support.programs import alertmanager, free_address


def held(address):
    alerts = requests.get(f"http://{address}/api/v2/alerts", timeout=30).json()
    return sorted(alert["labels"].get("rule", alert["labels"]["alertname"]) for alert in alerts)


def test_alerts_outlast_its_restart_and_lost_data_and_end_together(store, deliver, tmp_path):
    address = free_address()
    watch = Watch(store, clear_hours=1, receivers={"manager": {"type": "alertmanager", "url": f"http://{address}/"}})
    running = deliver(watch)

    def after(**cycle):
        watch.cycle(**cycle)
        assert running.flush(30)
        return held(address)

    with Hook() as hook:
        with alertmanager(tmp_path, hook.url, address):
            assert after(O3=200) == ["nl-o3-warning"]
            assert after(O3=260) == ["nl-o3-alarm", "nl-o3-warning"]
            assert after(step=9, late=9) == ["SmogcastForecastStale", "nl-o3-alarm", "nl-o3-warning"]
        with alertmanager(tmp_path, hook.url, address):
            assert held(address) == []
            assert after(late=10) == ["SmogcastForecastStale", "nl-o3-alarm", "nl-o3-warning"]
            assert after() == []
            assert send_test(watch.settings) == {"manager": None}
            assert held(address) == ["SmogcastTest"]
