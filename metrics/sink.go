// Package metrics turns ssetap's measurements into Prometheus metrics, OTLP metrics, spans and records.
//
// Give a Sink to an extproc.Server, and serve its Handler as /metrics. The Sink measures nothing itself, and never
// makes the server wait: not for a scrape, a collector or the reader of the records.
package metrics

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/label"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// Sink reports what an extproc.Server measures. A program needs only New, Handler and Close; the server calls the
// other methods.
type Sink struct {
	handle
	config Config
	store  *series.Store

	requests *requestMetrics
	streams  *streamMetrics
	buffered *bufferedMetrics
	backend  *backendMetrics
	genAI    *genAIMetrics // Nil when off.
	self     *selfMetrics

	records *records // Nil when off.
	tracer  *tracer  // Nil when off.
	flushes []func(context.Context) error
}

type handle = telemetry.Handle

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
	s := &Sink{config: config}
	telemetry.Attach(s, s)
	s.declareMetrics()
	s.startOTLP(ctx)
	if config.Records != nil {
		s.records = newRecords(s)
		s.flushes = append(s.flushes, s.records.close)
	}
	return s, nil
}

func (s *Sink) declareMetrics() {
	c := &s.config
	s.store = series.NewStore(series.Limits{Sets: c.MaxLabelSets, Values: c.MaxLabelValues, TTL: c.LabelTTL})
	newTable := func(own ...string) table { return table{s.store.Table(slices.Concat(own, c.Labels)...)} }
	s.requests = newRequestMetrics(newTable("route"), c.Objectives)
	s.streams = newStreamMetrics(newTable("route", "model", "dialect"))
	s.buffered = newBufferedMetrics(newTable("route", "model", "dialect"))
	s.backend = newBackendMetrics(newTable("route"), newTable("route", "model", "dialect"))
	if c.GenAIProvider != "" {
		s.genAI = newGenAIMetrics(s.store)
	}
	s.self = newSelfMetrics(s.store, c.Version)
	// A set that is removed has nothing waiting or active, so the gauges need no part in this.
	s.store.Balance(s.requests.requests, s.requests.skipped, s.streams.streams)
}

// Begin takes a request that waits for its response.
func (s *Sink) Begin(r telemetry.Request) telemetry.Watch {
	if r.Side == record.Backend {
		return &backendWatch{report: s.newReport(r)}
	}
	return s.newWatch(r)
}

// Unclaimed takes the cause of a request that another tap observed.
func (s *Sink) Unclaimed(line telemetry.Ended) {
	r := report{sink: s}
	r.finish(&line)
	r.tallyIn(s.requests.table, r.requestValues(), &line, func(t tally) {
		t.add(s.requests.loggedCauses, causeAndPhase(line.AbortCause, phaseOf(t.record)), 1)
	})
}

// LimitHit counts a limit that was reached.
func (s *Sink) LimitHit(limit telemetry.Limit) {
	s.self.limitHits.Number(s.self.set, string(limit)).Add(1)
}

// Paused counts a pause of the tap.
func (s *Sink) Paused(length time.Duration) {
	s.self.paused.Number(s.self.set, "").Add(length.Seconds())
	s.self.pauses.Number(s.self.set, "").Add(1)
}

// Handler serves /metrics, with those of the Go runtime and the process.
func (s *Sink) Handler() http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scrape := s.store.Handler(process)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		done := s.config.Busy()
		defer done()
		scrape.ServeHTTP(w, r)
	})
}

// Close sends what is left of the records, spans and metrics, until ctx ends. One that is stuck does not hold up the
// others.
func (s *Sink) Close(ctx context.Context) error {
	results := make(chan error)
	for _, flush := range s.flushes {
		go func() { results <- flush(ctx) }()
	}
	var err error
	for range s.flushes {
		err = errors.Join(err, <-results)
	}
	return err
}
