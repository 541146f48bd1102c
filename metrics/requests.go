package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/ssetap/ssetap/sse/record"
)

// requestMetrics are labelled by what is known before any frame: the route and the operator's labels.
type requestMetrics struct {
	*table[requestSeries]
	skipped             *prometheus.CounterVec
	headers, failedWait *prometheus.HistogramVec
}

type requestSeries struct {
	requests, keepalives, stalls prometheus.Counter
	waiting, active, stalled     prometheus.Gauge
}

func newRequestMetrics(s *scope, config *Config, full func()) *requestMetrics {
	m := &requestMetrics{
		skipped:    s.counter("skipped_total", "{request}", "Requests that ended without a stream outcome.", "reason"),
		headers:    s.latency("response_headers_seconds", "Time from the request to a stream's response headers."),
		failedWait: s.latency("failed_wait_seconds", "Time that a request waited for an HTTP error, or until it was abandoned.", "reason"),
	}
	var (
		requests   = s.counter("requests_total", "{request}", "Requests that Envoy told of.")
		keepalives = s.counter("keepalives_total", "{event}", "Comments, pings and empty events.")
		stalls     = s.counter("stalls_total", "{stall}", "Silences that lasted --stall-after or longer.")
		waiting    = s.gauge("requests_waiting", "{request}", "Requests with no response headers yet.")
		active     = s.gauge("streams_active", "{stream}", "Responses that are being read.")
		stalled    = s.gauge("streams_stalled", "{stream}", "Streams that have had no frame for --stall-after.")
	)
	m.table = newTable(s, config, full, func(v []string) requestSeries {
		startAtZero(m.skipped, v, record.Skips())
		return requestSeries{
			requests.WithLabelValues(v...), keepalives.WithLabelValues(v...), stalls.WithLabelValues(v...),
			waiting.WithLabelValues(v...), active.WithLabelValues(v...), stalled.WithLabelValues(v...),
		}
	})
	return m
}
