# A complete configuration for one machine. To add Smogcast to your own, copy the scrape job and the rule file.
global:
  scrape_interval: 1m
  evaluation_interval: 1m

scrape_configs:
  # The rules look for this job name.
  - job_name: smogcast
    static_configs:
      - targets: ["127.0.0.1:8724"]

rule_files:
  - smogcast.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]
