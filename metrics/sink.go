// Package metrics turns measurements into Prometheus metrics, OTLP metrics, spans and records. It
// measures nothing, and never blocks its caller. It is part of the ssetap command, not a library.
package metrics

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/ssetap/ssetap/internal/tap/telemetry"
)

// maxScrapes limits the scrapes that run at once, each of which holds a copy of every series.
const maxScrapes = 4

// Config is what a Sink needs.
type Config struct {
	Log     *slog.Logger
	Version string

	Labels        []string // The operator's.
	MaxLabelSets  int
	LabelTTL      time.Duration
	GenAIProvider string // Empty for no gen_ai metrics.

	// Records, if set, gets one JSON line for each stream.
	Records io.Writer
	// Busy, if set, is told when a scrape or an export begins and ends.
	Busy func() (done func())
}

// Sink is the telemetry.Sink of `ssetap serve`.
type Sink struct {
	config  Config
	catalog *catalog

	requests *requestMetrics
	streams  *streamMetrics
	genAI    *genAIMetrics // Nil when off.

	entryDelay     *prometheus.HistogramVec
	pauses, paused prometheus.Counter
	limitHits      *prometheus.CounterVec

	records *records // Nil when off.
	tracer  *tracer  // Nil when off.
	flushes []func(context.Context) error
}

// New returns a Sink, which must be closed. The standard OTEL_* variables configure OTLP.
func New(ctx context.Context, config Config) (*Sink, error) {
	if config.Busy == nil {
		config.Busy = func() func() { return func() {} }
	}
	s := &Sink{config: config, catalog: &catalog{prometheus.NewRegistry(), map[string]otlpName{}}}
	full := func() { s.LimitHit(telemetry.LimitLabelSets) }
	s.requests = newRequestMetrics(s.catalog.scope(slices.Concat([]string{"route"}, config.Labels)...), &s.config, full)
	s.streams = newStreamMetrics(s.catalog.scope(slices.Concat([]string{"route", "model", "dialect"}, config.Labels)...), &s.config, full)
	if config.GenAIProvider != "" {
		s.genAI = newGenAIMetrics(s.catalog, &s.config, full)
	}

	own := s.catalog.scope()
	s.entryDelay = own.latency("entry_delay_seconds", "Time from a request's arrival in Envoy to the tap's hearing of it.")
	s.pauses = own.counter("pauses_total", "{pause}", "Times that the tap did not run for 45 ms or more.").WithLabelValues()
	s.paused = own.counter("paused_seconds_total", "s", "The total length of the tap's pauses.").WithLabelValues()
	s.limitHits = own.counter("limit_hits_total", "{hit}", "Times that a limit made the tap observe or report less.", "limit")
	startAtZero(s.limitHits, nil, telemetry.Limits)
	own.gauge("build_info", "", "Always 1; the labels tell the build.", "version", "goversion").WithLabelValues(config.Version, runtime.Version()).Set(1)

	if err := s.startOTLP(ctx); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	if config.Records != nil {
		s.records = newRecords(s)
		s.flushes = append(s.flushes, s.records.close)
	}
	return s, nil
}

// LimitHit counts a limit.
func (s *Sink) LimitHit(limit telemetry.Limit) { s.limitHits.WithLabelValues(string(limit)).Inc() }

// Paused counts a pause of the tap.
func (s *Sink) Paused(length time.Duration) {
	s.paused.Add(length.Seconds())
	s.pauses.Inc()
}

// Handler serves /metrics.
func (s *Sink) Handler() http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	serve := promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		ours, err := s.gather()
		theirs, processErr := process.Gather()
		return append(theirs, ours...), errors.Join(err, processErr)
	}), promhttp.HandlerOpts{
		EnableOpenMetrics: true, MaxRequestsInFlight: maxScrapes, ErrorHandling: promhttp.ContinueOnError,
		OfferedCompressions: []promhttp.Compression{promhttp.Identity, promhttp.Gzip},
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer s.config.Busy()()
		serve.ServeHTTP(w, r)
	})
}

func (s *Sink) gather() ([]*dto.MetricFamily, error) {
	s.requests.expire()
	s.streams.expire()
	if s.genAI != nil {
		s.genAI.expire()
	}
	return s.catalog.registry.Gather()
}

// Close sends what is left of the records, spans and metrics, until ctx ends. One that is stuck does
// not hold up the others.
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
