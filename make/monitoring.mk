.PHONY: e2e-collector

# The rules, the dashboard and the on-call queries on Prometheus 3, scraped and behind an OpenTelemetry Collector.
# Both are built from source the first time, which takes too long for `make e2e`.
e2e-collector: build
	@scripts/install pip jq prometheus3 otelcol
	cd e2e && go test -count=1 -v -run 'Prometheus3' ./monitoring
