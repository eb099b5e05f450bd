# Works for alerts from the Prometheus rules, and for those that Smogcast pushes itself. Use one or the other.
route:
  receiver: operator
  group_by: [alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    # One message when an episode starts, one if it escalates, and one when it ends.
    - matchers: [alertname = SmogcastSmog]
      receiver: smog
      group_by: [alertname, station, pollutant]
      # Just under the 120 hours for which Alertmanager remembers what it has sent.
      repeat_interval: 119h

# Put your own receivers here.
receivers:
  - name: smog
    webhook_configs:
      - url: http://127.0.0.1:5001/smog
        send_resolved: true
  - name: operator
    webhook_configs:
      - url: http://127.0.0.1:5001/operator
        send_resolved: true
