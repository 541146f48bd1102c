package run

import (
	"maps"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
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
	noUsage   int
	latencies summary.Distribution // Of the successes, to the end of the body.
	tokens    int                  // The output tokens of the successes.
	// finalSilence is the longest time for which a stream was silent before it failed.
	finalSilence float64

	// Of a replay.
	lags summary.Distribution // How long after its moment each request was sent.
	late int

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

func (w *window) addResult(seen *clientsStory) {
	w.client.addResult(seen)
	if cause := seen.failure(); cause != "" {
		w.failures.add(cause, 1)
		if silence, isGap := seen.finalGap(); isGap {
			w.finalSilence = max(w.finalSilence, silence)
		}
	}
	if seen.Cause != "" {
		return
	}
	w.latencies.Add(seen.Latency)
	w.tokens += seen.OutputTokens
	if seen.IsStreamedText() && seen.OutputTokens == 0 {
		w.noUsage++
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
	w.finalSilence = max(w.finalSilence, other.finalSilence)
	w.lags.Merge(&other.lags)
	w.late += other.late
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

// judged returns the view and the failures by the client if there was one, and otherwise by the tap's states.
func (w *window) judged(hasClient bool) (own *view, failures counts) {
	if hasClient {
		return w.client, w.failures
	}
	failures = counts{}
	for state, n := range w.tap.states {
		if results.IsFailure(record.State(state)) {
			failures.add(state, n)
		}
	}
	return w.tap.view, failures
}

func (w *window) measures(hasClient, pooled bool) results.Measures {
	own, failures := w.judged(hasClient)
	total := own.models.Total()
	m := results.Measures{
		Successful: total.Successful, HungUp: total.HungUp, Failures: failures, Failed: results.Sum(failures),
		SLO: own.objective, FinalSilence: w.finalSilence, WithoutUsage: w.noUsage, ScrapeErrors: w.scrapeErrors,
		States: w.tap.states, FailedAttempts: w.tap.failedAttempts, Stalls: w.tap.stalls, TapPauses: w.tap.pauses,
		View: w.tap.result(results.FromBuckets, pooled),
	}
	latencies, tokens := w.tap.times["duration"], w.tap.outputTokens
	if m.Streams() == 0 && w.tap.wholeDurations.Count() > 0 {
		latencies = &w.tap.wholeDurations
		m.Figures["duration"] = results.NewFigure(latencies, results.FromBuckets, pooled)
	}
	maps.Copy(m.Figures, w.records.times.figures(results.FromRecords, pooled))
	if hasClient {
		m.Client = new(w.client.result(results.FromClient, pooled))
		latencies, tokens = &w.latencies, w.tokens
	}
	if pooled {
		m.Models = own.models.Result(results.FromClient)
	}
	if own.longAnswers > 0 {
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
		m.P99Latency = latencies.Quantile(0.99) * 1000
	}
	return m
}

// coverage holds the tap's view, as of its latest scrape, against the measured requests.
func (w *window) coverage(m results.Measures, tap *process) results.Coverage {
	// The requests that the operator excluded are unknown too, but by choice.
	unknown := max(0, w.tap.states[string(record.Unknown)]-w.tap.outcomes[string(record.Excluded)])
	c := results.Coverage{Unknown: unknown, Missed: unknown + w.tap.openAtRestart}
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
	c.Missed = max(c.Missed, sent-(results.Sum(w.tap.states)-unknown))
	if w.joined == 0 { // The built-in gateway, whose requests are joined, serves nobody else.
		c.Others = max(0, m.Answers()-m.Client.Answers())
	}
	return c
}
