package run

import (
	"maps"
	"time"

	"github.com/ssetap/ssetap/internal/histogram"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/sse/record"
)

// maxDifferences bounds the differences that are spelled out. requests.jsonl has the rest.
const maxDifferences = 50

// The tap's outcomes and skip reasons that are failures, and those that mean that it does not know.
var (
	tapFailures = []string{
		refclient.Error, string(record.NotSSE), refclient.Truncated, refclient.Aborted, refclient.HTTPError,
		refclient.NoResponse,
	}
	tapMisses = []record.Skip{
		record.UnsupportedEncoding, record.UnsupportedMode, record.Capacity, record.Disconnected, record.Shutdown,
		record.Internal,
	}
)

// window gathers everything about one round, or about several.
type window struct {
	length       time.Duration // Of the load.
	scrapeErrors int
	tap          change

	client    *view
	failures  counts
	hungUp    int
	noUsage   int
	latencies histogram.Histogram // Of the successes, to the end of the body.
	tokens    int                 // The output tokens of the successes.

	// From joining each request's records.
	mock, records *view
	injected      counts
	joined        int
	mismatched    int
	differences   []results.Difference
	tapError      distributions
}

func newWindow() *window {
	return &window{
		tap: newChange(), client: newView(), mock: newView(), records: newView(),
		failures: counts{}, injected: counts{}, tapError: distributions{},
	}
}

func (w *window) addResult(r load.Result) {
	w.client.addResult(r)
	switch r.Cause {
	case "":
		w.latencies.Add(r.Latency)
		w.tokens += r.OutputTokens
		if r.IsStreamedText() && r.OutputTokens == 0 {
			w.noUsage++
		}
	case load.HungUp:
		w.hungUp++
	default:
		w.failures.add(r.Cause, 1)
	}
}

func (w *window) differ(d ...results.Difference) {
	w.differences = append(w.differences, d[:min(len(d), maxDifferences-len(w.differences))]...)
}

func (w *window) merge(other *window) {
	w.length += other.length
	w.scrapeErrors += other.scrapeErrors
	w.tap.merge(other.tap)
	w.client.merge(other.client)
	w.failures.merge(other.failures)
	w.hungUp += other.hungUp
	w.noUsage += other.noUsage
	w.latencies.Merge(&other.latencies)
	w.tokens += other.tokens
	w.mock.merge(other.mock)
	w.records.merge(other.records)
	w.injected.merge(other.injected)
	w.joined += other.joined
	w.mismatched += other.mismatched
	w.differ(other.differences...)
	w.tapError.merge(other.tapError)
}

// judged returns the view and the judgement of the client if there was one, and otherwise the tap's.
// What the tap chose not to read, or lost sight of, is neither a success nor a failure.
func (w *window) judged(hasClient bool) (own *view, successful int, failures counts) {
	if hasClient {
		return w.client, w.latencies.Count(), w.failures
	}
	failures = counts{}
	for _, outcome := range tapFailures {
		failures.add(outcome, w.tap.outcomes[outcome])
	}
	return w.tap.view, w.tap.outcomes[refclient.Complete] + w.tap.outcomes[refclient.NotStream], failures
}

func (w *window) measures(hasClient, curves bool) results.Measures {
	own, successful, failures := w.judged(hasClient)
	m := results.Measures{
		Successful: successful, Failures: failures, Failed: results.Sum(failures), HungUp: w.hungUp, SLO: own.objective,
		ScrapeErrors: w.scrapeErrors, Stalls: w.tap.stalls, TapPauses: w.tap.pauses, WithoutUsage: w.noUsage,
		View: w.tap.result(results.FromBuckets, curves),
	}
	maps.Copy(m.Figures, w.records.times.figures(results.FromRecords, curves))
	latencies, tokens := w.tap.times["duration"], w.tap.outputTokens
	if hasClient {
		m.Client = new(w.client.result(results.FromClient, curves))
		latencies, tokens = &w.latencies, w.tokens
		if whole, measured := m.Client.Figures["duration"]; measured && w.client.frames == 0 {
			m.Figures["duration"] = whole // The tap times only streams.
		}
	}
	if own.findsBursts {
		m.Bursts = new(own.bursts)
	}
	m.TotalRequests = m.Successful + m.Failed
	if m.TotalRequests > 0 {
		m.SuccessRate = new(float64(m.Successful) / float64(m.TotalRequests))
	}
	if w.length > 0 {
		m.Throughput = float64(m.TotalRequests) / w.length.Seconds()
	}
	if w.length > 0 && own.outputTokens > 0 {
		m.TokensPerSecond = new(float64(tokens) / w.length.Seconds())
	}
	if latencies.Count() > 0 {
		m.P99Latency = latencies.Quantiles(0.99)[0] * 1000
	}
	return m
}

// coverage holds the tap's view, as of its latest scrape, against the measured requests.
func (w *window) coverage(m results.Measures, tap *process) results.Coverage {
	lost := 0
	for _, reason := range tapMisses {
		lost += w.tap.outcomes[string(reason)]
	}
	c := results.Coverage{Missed: lost + w.tap.openAtRestart}
	if m.Client == nil {
		// Streams are always open when a watch ends, but those that hang must not leave the figures to the others.
		open := openRequests(tap.previous)
		c.Missed += int(open.Stalled)
		c.Waiting = int(open.Waiting)
		blind := w.tap.blind
		if tap.failing {
			blind += time.Since(tap.scrapedAt)
		}
		c.Blind = min(1, blind.Seconds()/max(w.length, 1).Seconds())
		return c
	}
	sent := results.Sum(w.client.outcomes) - w.failures[load.CauseConnect]
	c.Missed = max(c.Missed, sent-(results.Sum(w.tap.outcomes)-lost))
	if w.joined == 0 { // The built-in gateway, whose requests are joined, serves nobody else.
		c.Others = max(0, m.Streams()-m.Client.Streams())
	}
	return c
}
