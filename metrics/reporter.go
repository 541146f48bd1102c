package metrics

import (
	"context"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

// reporter is the side of a Sink that the server calls.
type reporter struct {
	config Config
	store  *series.Store
	// requestModels has the values of the label request_model.
	requestModels *series.Names

	states   *stateMetrics
	requests *requestMetrics
	attempts *attemptMetrics
	streams  *streamMetrics
	buffered *bufferedMetrics
	backend  *backendMetrics
	genAI    *genAIMetrics // Nil when off.
	self     *selfMetrics

	records *records // Nil when off.
	tracer  *tracer  // Nil when off.
	flushes []func(context.Context) error
}

func newReporter(ctx context.Context, config Config) *reporter {
	s := &reporter{config: config}
	s.declareMetrics()
	s.startOTLP(ctx)
	if config.Records != nil {
		s.records = newRecords(s)
		s.flushes = append(s.flushes, s.records.close)
	}
	return s
}

// declareMetrics puts the counts of requests first, since an export sends the metrics in this order.
func (s *reporter) declareMetrics() {
	c := &s.config
	s.store = series.NewStore(series.Limits{Sets: c.MaxLabelSets, Values: c.MaxLabelValues, TTL: c.LabelTTL})
	s.requestModels = s.store.Names(c.MaxModels)
	models := s.store.Names(c.MaxModels)
	shared := map[string]*series.Names{
		"request_model": s.requestModels, genAIRequestModel: s.requestModels,
		"model": models, genAIResponseModel: models,
	}
	plain := func(labels ...string) table { return table{s.store.Table(shared, labels...)} }
	withOperators := func(labels ...string) table { return plain(slices.Concat(labels, c.Labels)...) }

	s.states = newStateMetrics(withOperators("route", "request_model"))
	s.requests = newRequestMetrics(withOperators("route"), len(c.Objectives) > 0)
	s.self = newSelfMetrics(s.store, c.Version)
	s.attempts = newAttemptMetrics(plain("route", "upstream"))
	s.streams = newStreamMetrics(withOperators("route", "model", "dialect"))
	s.buffered = newBufferedMetrics(withOperators("route", "model", "dialect"))
	s.backend = newBackendMetrics(withOperators("route"), withOperators("route", "model", "dialect"))
	if c.GenAIProvider != "" {
		s.genAI = newGenAIMetrics(plain(genAILabels...))
	}
}

func (s *reporter) Begin(r telemetry.Request) telemetry.Watch {
	if r.Side == record.Backend {
		return &backendWatch{report: s.newReport(r)}
	}
	return s.newWatch(r)
}

func (s *reporter) LimitHit(limit telemetry.Limit) {
	s.self.limitHits.Number(s.self.set, string(limit)).Add(1)
}

func (s *reporter) Paused(length time.Duration) {
	s.self.paused.Number(s.self.set, "").Add(length.Seconds())
	s.self.pauses.Number(s.self.set, "").Add(1)
}
