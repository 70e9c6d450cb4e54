global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: grandprix  # the alerts and the dashboard use this name
    static_configs:
      - targets: [server:9464]
