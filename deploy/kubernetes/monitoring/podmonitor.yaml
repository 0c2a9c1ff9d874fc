apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: toolmend
spec:
  selector:
    matchLabels:
      toolmend: sidecar
  # Alerts and the dashboard tell agents apart by `job`.
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: toolmend-admin
      interval: 30s
