// Package metrics turns ssetap's measurements into Prometheus metrics, OTLP metrics, spans and records.
//
// Give a Sink to an extproc.Server, and serve its Handler as /metrics. The Sink measures nothing itself, and never
// makes the server wait: not for a scrape, a collector or the reader of the records.
package metrics

import (
	"context"
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/label"
)

// Sink reports what an extproc.Server measures.
type Sink struct {
	handle   //nolint:unused // Package telemetry reaches it through its methods.
	reporter *reporter
}

type handle = telemetry.Handle //nolint:unused // See Sink.

// New returns a Sink, which must be closed. The standard OTEL_* variables configure OTLP, and one that cannot be used
// is logged.
func New(ctx context.Context, config Config) (*Sink, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	for _, name := range config.Labels {
		if label.IsTargetLabel(name) {
			config.Log.Warn("Prometheus sets this label itself, and will rename yours to exported_"+name, "label", name)
		}
	}
	s := &Sink{reporter: newReporter(ctx, config)}
	telemetry.Attach(s, s.reporter)
	return s, nil
}

// Handler serves /metrics, with those of the Go runtime and the process.
func (s *Sink) Handler() http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scrape := s.reporter.store.Handler(process)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		done := s.reporter.config.Busy()
		defer done()
		scrape.ServeHTTP(w, r)
	})
}

// Close sends what is left of the records, spans and metrics, until ctx ends. One that is stuck does not hold up the
// others.
func (s *Sink) Close(ctx context.Context) error {
	results := make(chan error)
	for _, flush := range s.reporter.flushes {
		go func() { results <- flush(ctx) }()
	}
	var err error
	for range s.reporter.flushes {
		err = errors.Join(err, <-results)
	}
	return err
}
