apiVersion: 1
providers:
  - name: toolmend
    type: file
    options:
      path: /etc/grafana/dashboards
