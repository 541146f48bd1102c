package run

import (
	"fmt"
	"iter"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// change is what the tap's metrics gained over some time.
type change struct {
	*view
	wholeDurations summary.Distribution
	stalls, pauses int
	openAtRestart  int           // Requests of which a restart lost the end.
	blind          time.Duration // The time for which a restart may have lost the counts.
}

func newChange() change { return change{view: newView()} }

func (c *change) merge(other change) {
	c.view.merge(other.view)
	c.wholeDurations.Merge(&other.wholeDurations)
	c.stalls += other.stalls
	c.pauses += other.pauses
	c.openAtRestart += other.openAtRestart
	c.blind += other.blind
}

// restarted reports whether two scrapes come from different processes.
func restarted(before, now gateway.Metrics) bool {
	const started, cpu = "process_start_time_seconds", "process_cpu_seconds_total"
	// The start time derives from the boot time, which the kernel can round differently from one reading to the next.
	return now.Sum(started)-before.Sum(started) > 1.5 || now.Sum(cpu) < before.Sum(cpu) ||
		now.Sum("go_memstats_alloc_bytes_total") < before.Sum("go_memstats_alloc_bytes_total")
}

func openRequests(m gateway.Metrics) results.OpenRequests {
	toModels := func(gauge string) float64 { return m.Sum(gauge, "traffic", "model") }
	return results.OpenRequests{
		Waiting: toModels("ssetap_requests_waiting"), Active: toModels("ssetap_streams_active"),
		Stalled: toModels("ssetap_streams_stalled"),
	}
}

// acrossRestart takes all that the new process has counted, and notes what the old one took with it.
func acrossRestart(before, now gateway.Metrics, apart time.Duration) change {
	c := between(nil, now)
	open := openRequests(before)
	c.openAtRestart, c.blind = int(open.Active+open.Waiting), apart
	return c
}

// between goes series by series, so that one that expired or began again takes nothing from the others.
func between(before, now gateway.Metrics) change {
	c := newChange()
	counter := func(name string, add func(series *dto.Metric, gain int)) {
		for old, series := range paired(before, now, "ssetap_"+name) {
			gain := series.GetCounter().GetValue()
			if was := old.GetCounter().GetValue(); was <= gain {
				gain -= was
			}
			add(series, int(gain))
		}
	}
	byLabel := func(name, label string, table counts) {
		counter(name, func(s *dto.Metric, n int) { table.add(gateway.Label(s, label), n) })
	}
	total := func(name string, sum *int) { counter(name, func(_ *dto.Metric, n int) { *sum += n }) }
	counter("requests_ended_total", func(s *dto.Metric, n int) {
		if gateway.Label(s, "traffic") == "model" {
			c.addState(gateway.Label(s, "request_model"), record.State(gateway.Label(s, "state")), n)
		}
	})
	byLabel("streams_total", "outcome", c.outcomes)
	byLabel("buffered_responses_total", "outcome", c.outcomes)
	byLabel("skipped_total", "reason", c.outcomes)
	byLabel("malformed_frames_total", "reason", c.malformed)
	byLabel("defects_total", "kind", c.defects)
	byLabel("buffered_defects_total", "kind", c.defects)
	byLabel("slo_requests_total", "result", c.objective)
	total("buffered_responses_total", &c.whole)
	total("streams_total", &c.longAnswers) // The metrics do not tell a stream's length.
	total("bursts_total", &c.bursts)
	total("frames_total", &c.frames)
	total("stalls_total", &c.stalls)
	total("pauses_total", &c.pauses)
	total("failed_attempts_total", &c.failedAttempts)
	tokens := counts{}
	byLabel("tokens_total", "type", tokens)
	byLabel("buffered_tokens_total", "type", tokens)
	c.outputTokens = tokens["output"]
	for _, kind := range results.Kinds() {
		addGain(c.times.of(kind.Name), before, now, kind.Metric)
	}
	addGain(&c.wholeDurations, before, now, "ssetap_buffered_duration_seconds")
	return c
}

// addGain adds what a histogram has gained, but for its series of answers that did not complete.
func addGain(sum *summary.Distribution, before, now gateway.Metrics, name string) {
	for old, series := range paired(before, now, name) {
		if outcome := gateway.Label(series, "outcome"); outcome == "" || outcome == refclient.Complete {
			earlier := summary.FromPrometheus(old.GetHistogram())
			sum.Merge(summary.FromPrometheus(series.GetHistogram()).Since(earlier))
		}
	}
}

// paired yields each series of a family after its earlier self, which is nil if it is new.
func paired(before, now gateway.Metrics, name string) iter.Seq2[*dto.Metric, *dto.Metric] {
	return func(yield func(old, series *dto.Metric) bool) {
		earlier := map[string]*dto.Metric{}
		for _, series := range before.Series(name) {
			earlier[identity(series)] = series
		}
		for _, series := range now.Series(name) {
			if !yield(earlier[identity(series)], series) {
				return
			}
		}
	}
}

// identity includes the time of creation, which tells a series from an expired one with the same labels.
func identity(series *dto.Metric) string {
	var id strings.Builder
	for _, pair := range series.GetLabel() {
		fmt.Fprintf(&id, "%s=%q,", pair.GetName(), pair.GetValue())
	}
	fmt.Fprint(&id, series.GetCounter().GetCreatedTimestamp().AsTime().UnixNano(),
		series.GetHistogram().GetCreatedTimestamp().AsTime().UnixNano())
	return id.String()
}
