"""From rule probabilities to episodes, alerts.csv and messages."""

from smogcast_daemon.alerts.status import Alert, AlertStatus

__all__ = ["Alert", "AlertStatus"]
