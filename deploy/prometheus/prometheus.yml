global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: toolmend
    static_configs:
      - targets: ["toolmend:9464"]
