package run

import (
	"maps"
	"time"

	"github.com/ssetap/ssetap/internal/histogram"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// maxDifferences bounds the differences that are spelled out. requests.jsonl has the rest.
const maxDifferences = 50

// window gathers everything about one round, or about several.
type window struct {
	length       time.Duration // Of the load.
	scrapeErrors int
	tap          change

	client    *view
	failures  counts
	latencies histogram.Histogram // Of the successes, to the end of the body.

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
	if r.Cause == "" {
		w.latencies.Add(r.Latency)
	} else {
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
	w.latencies.Merge(&other.latencies)
	w.mock.merge(other.mock)
	w.records.merge(other.records)
	w.injected.merge(other.injected)
	w.joined += other.joined
	w.mismatched += other.mismatched
	w.differ(other.differences...)
	w.tapError.merge(other.tapError)
}

// measures judges success by the client if there was one, and otherwise by the tap.
func (w *window) measures(hasClient, curves bool) results.Measures {
	m := results.Measures{
		ScrapeErrors: w.scrapeErrors, Stalls: w.tap.stalls, TapPauses: w.tap.pauses,
		View: w.tap.result(results.FromBuckets, curves),
	}
	maps.Copy(m.Figures, w.records.times.figures(results.FromRecords, curves))
	latencies := &w.latencies
	if hasClient {
		m.Client = new(w.client.result(results.FromClient, curves))
		m.Successful, m.Failures = w.latencies.Count(), w.failures
		if whole, measured := m.Client.Figures["duration"]; measured && w.client.frames == 0 {
			m.Figures["duration"] = whole // The tap times only streams.
		}
	} else {
		// What the tap chose not to read, or lost sight of, is neither a success nor a failure.
		latencies, m.Failures = w.tap.times["duration"], map[string]int{}
		m.Successful = m.Outcomes[refclient.Complete] + m.Outcomes[refclient.NotStream]
		for _, bad := range []string{refclient.Error, "not_sse", refclient.Truncated, refclient.Aborted, refclient.HTTPError, refclient.NoResponse} {
			counts(m.Failures).add(bad, m.Outcomes[bad])
		}
	}
	m.Failed = results.Sum(m.Failures)
	if m.TotalRequests = m.Successful + m.Failed; m.TotalRequests > 0 {
		m.SuccessRate = new(float64(m.Successful) / float64(m.TotalRequests))
	}
	if w.length > 0 {
		m.Throughput = float64(m.TotalRequests) / w.length.Seconds()
	}
	if latencies.Count() > 0 {
		m.P99Latency = latencies.Quantiles(0.99)[0] * 1000
	}
	return m
}
