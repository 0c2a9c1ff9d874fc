# Stands for your own Deployment, which needs the label and the base URLs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: agent
  labels:
    toolmend: sidecar
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent}
    spec:
      containers:
        - name: agent
          image: registry.example.com/agent:1.0.0
          env:
            - {name: ANTHROPIC_BASE_URL, value: "http://127.0.0.1:8787"}
            - {name: OPENAI_BASE_URL, value: "http://127.0.0.1:8787/v1"}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
