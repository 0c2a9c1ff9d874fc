# docker compose -f deploy/compose/compose.yaml up --build
name: toolmend

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  toolmend:
    <<: *confined
    build: ../..
    environment:
      TOOLMEND_RULES: /etc/toolmend/rules
      TOOLMEND_TOLERATE_BAD_RULES: "true"
      # Requests to a published port come from the bridge's address, never from loopback.
      TOOLMEND_LIVE_VIEW__ACCESS: published
      TOOLMEND_LIMITS__BODY_MEGABYTES: "64"
      TOOLMEND_LIMITS__HELD_MEGABYTES: "80"
      # Taken from your shell, if they are set there.
      TOOLMEND_UPSTREAM:
      TOOLMEND_MODE:
      TOOLMEND_HOLDOUT:
    ports: ["127.0.0.1:8787:8787", "127.0.0.1:9464:9464"]
    volumes:
      - ./rules:/etc/toolmend/rules:ro
      - ledger:/var/lib/toolmend
    read_only: true
    mem_limit: 512m
    stop_grace_period: 30s # limits.drain_seconds is 25

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    environment:
      # Anyone who reaches the port may look. Nobody can sign in, so the default password opens nothing.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/toolmend.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/toolmend.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/toolmend.yaml:ro
      - ../grafana:/etc/grafana/dashboards:ro
    depends_on: [prometheus]

volumes:
  ledger:
  prometheus:
