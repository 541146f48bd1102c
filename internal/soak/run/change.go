package run

import (
	"fmt"
	"iter"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/ssetap/ssetap/internal/histogram"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// change is what the tap's metrics gained over some time.
type change struct {
	*view
	stalls, pauses int
	openAtRestart  int           // Requests of which a restart lost the end.
	blind          time.Duration // The time for which a restart may have lost the counts.
}

func newChange() change { return change{view: newView()} }

func (c *change) merge(other change) {
	c.view.merge(other.view)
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
	return results.OpenRequests{
		Waiting: m.Sum("ssetap_requests_waiting"), Active: m.Sum("ssetap_streams_active"),
		Stalled: m.Sum("ssetap_streams_stalled"),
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
	counter("streams_total", func(s *dto.Metric, n int) { c.outcomes.add(gateway.Label(s, "outcome"), n) })
	counter("skipped_total", func(s *dto.Metric, n int) { c.outcomes.add(gateway.Label(s, "reason"), n) })
	counter("malformed_frames_total", func(s *dto.Metric, n int) { c.malformed.add(gateway.Label(s, "reason"), n) })
	counter("defects_total", func(s *dto.Metric, n int) { c.defects.add(gateway.Label(s, "kind"), n) })
	counter("slo_requests_total", func(s *dto.Metric, n int) { c.objective.add(gateway.Label(s, "result"), n) })
	counter("bursts_total", func(_ *dto.Metric, n int) { c.bursts += n })
	c.findsDefects, c.findsBursts = now["ssetap_defects_total"] != nil, now["ssetap_bursts_total"] != nil
	counter("frames_total", func(_ *dto.Metric, n int) { c.frames += n })
	counter("stalls_total", func(_ *dto.Metric, n int) { c.stalls += n })
	counter("pauses_total", func(_ *dto.Metric, n int) { c.pauses += n })
	counter("tokens_total", func(s *dto.Metric, n int) {
		if gateway.Label(s, "type") == "output" {
			c.outputTokens += n
		}
	})
	for _, kind := range results.Kinds() {
		for old, series := range paired(before, now, kind.Metric) {
			if outcome := gateway.Label(series, "outcome"); outcome == "" || outcome == refclient.Complete {
				earlier := histogram.FromPrometheus(old.GetHistogram())
				c.times.of(kind.Name).Merge(histogram.FromPrometheus(series.GetHistogram()).Since(earlier))
			}
		}
	}
	return c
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
