"""What the daemon serves over HTTP: the page, the JSON API, the metrics and the health check.

All of it formats the last cycle's snapshot. It may import `settings`, `alerts`, `scorecard` and `cycle`.
"""
