package metrics

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

func newSink(t testing.TB, config Config) *Sink {
	t.Setenv("OTEL_SDK_DISABLED", "true")
	config.Version = "v1"
	if config.Log == nil {
		config.Log = slog.New(slog.DiscardHandler)
	}
	s, err := New(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func objectives(t *testing.T) record.Objectives {
	parsed, err := record.ParseObjectives("first_output=2s")
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func scrape(s *Sink, accept string) string {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/metrics", nil)
	r.Header.Set("Accept", accept)
	s.Handler().ServeHTTP(w, r)
	return w.Body.String()
}

// linesOf returns the lines that begin with a match of the pattern, sorted.
func linesOf(page, pattern string) []string {
	return slices.Sorted(slices.Values(regexp.MustCompile(`(?m)^`+pattern+`.*$`).FindAllString(page, -1)))
}

func expectLines(t *testing.T, s *Sink, pattern string, want ...string) {
	t.Helper()
	got := linesOf(scrape(s, ""), pattern)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// samplesOf returns the value of each series of these metrics.
func samplesOf(page string, metrics ...string) map[string]float64 {
	samples := map[string]float64{}
	for line := range strings.Lines(page) {
		name, _, _ := strings.Cut(line, "{")
		if space := strings.LastIndexByte(line, ' '); slices.Contains(metrics, name) {
			samples[line[:space]], _ = strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
		}
	}
	return samples
}

// ended judges the record, unless the test has.
func ended(r record.Record, labelValues ...string) telemetry.Ended {
	if r.State == "" {
		r.State, _ = record.Judge(&r, nil)
	}
	return telemetry.Ended{Result: observe.Result{Record: r}, LabelValues: labelValues}
}

// open begins a stream with one frame, and returns what ends it as complete.
func open(s *Sink, route, model string, labelValues ...string) (end func()) {
	// As for a replica's address, the operator's labels are known only from the response.
	w := s.reporter.Begin(telemetry.Request{Route: route})
	w.Respond(telemetry.Request{Route: route, LabelValues: labelValues})
	w.Identify(model, "generic")
	w.Frame(observe.Frame{Gap: observe.NoGap, OutputGap: observe.NoGap})
	return func() {
		e := ended(record.Record{Route: route, Model: model, Outcome: record.Complete}, labelValues...)
		e.Operation = "chat"
		w.End(e)
	}
}

// play reports a request from its record alone.
func play(s *Sink, r record.Record, labelValues ...string) {
	request := telemetry.Request{Route: r.Route, Side: r.Side, RequestModel: r.RequestModel, NotModel: r.NotModel}
	w := s.reporter.Begin(request)
	if r.Outcome != "" {
		request.LabelValues = labelValues
		w.Respond(request)
	}
	w.End(ended(r, labelValues...))
}
