# Envoy, ssetap, a mock backend, Prometheus and Grafana on one machine: docker compose up --build
# Envoy is on localhost:9700, Prometheus on localhost:9090 and the dashboard on localhost:3000.
name: ssetap
services:
  ssetap:
    build: ../..
    command:
    - serve
    - --records=-
    - --label=upstream=attribute:upstream.address
    - --slo=first_output=2s
    - --slo=gap=1s
    read_only: true
    cap_drop: [ALL]
  envoy:
    image: envoyproxy/envoy:v1.40.2
    ports: ["127.0.0.1:9700:9700"]
    volumes: ["./envoy.yaml:/etc/envoy/envoy.yaml:ro"]
    extra_hosts: ["host.docker.internal:host-gateway"]
    depends_on: [ssetap, mock]
  # The tap's image has no test tools, so this compiles the mock when it starts.
  mock:
    image: golang:1.26
    working_dir: /src
    command: [go, run, ./cmd/ssesoak, mock, "--listen=:8000", --fault=mixed=0.1]
    volumes: ["../..:/src:ro"]
  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
    - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
    - ../monitoring/alerts.yaml:/etc/monitoring/alerts.yaml:ro
  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/monitoring/dashboard.json
    volumes:
    - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
    - ../monitoring/dashboard.json:/etc/monitoring/dashboard.json:ro
