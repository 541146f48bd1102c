package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
)

// noise is the change below which a time or a size is called neither better nor worse.
const noise = 0.05

// change is one measure in the baseline and in this run.
type change struct {
	Name, Before, After, Change string
	Verdict                     string  // better, worse or empty.
	From, Width                 float64 // Of its bar, on an axis from 0 to 100 with no change at 50.
}

// measure is one number of a run.
type measure struct {
	name         string
	value        float64
	format       func(float64) string
	exact        bool // It has no noise.
	moreIsBetter bool
}

func measures(r *results.Results) (all []measure) {
	whole := func(n float64) string { return fmt.Sprintf("%.0f", n) }
	if total := float64(r.MeasuredRequests.Total); total > 0 {
		all = append(all, measure{"Success rate", r.MeasuredRequests.SuccessRate, units.Percent, true, true})
		if r.Version > 0 {
			tenths := func(n float64) string { return fmt.Sprintf("%.1f", n) }
			all = append(all,
				measure{"Malformed frames per 1,000 requests", 1000 * float64(results.Sum(r.Overall.Malformed)) / total, tenths, true, false},
				measure{"Requests a second", r.Overall.Throughput, tenths, false, true})
		}
	}
	for _, kind := range results.Kinds() {
		if f, measured := r.Overall.Figures[kind.Name]; measured && kind.Name != "audio_duration" {
			all = append(all,
				measure{name: kind.Title + " p50", value: f.P50, format: kind.Format},
				measure{name: kind.Title + " p99", value: f.P99, format: kind.Format})
		}
	}
	if len(r.Rounds) > 0 && r.Rounds[len(r.Rounds)-1].Samples > 0 {
		last := r.Rounds[len(r.Rounds)-1]
		all = append(all,
			measure{name: "Steady RSS, last round", value: last.SteadyRSS, format: units.Bytes},
			measure{name: "Goroutines, last round", value: last.GoroutinesSteady, format: whole})
	}
	return all
}

func changes(run, baseline *results.Results) (all []change) {
	earlier := measures(baseline)
	for _, now := range measures(run) {
		i := slices.IndexFunc(earlier, func(m measure) bool { return m.name == now.name })
		if i < 0 {
			continue
		}
		was := earlier[i].value
		c, share := change{Name: now.name, Before: now.format(was), After: now.format(now.value), Change: "none"}, 0.0
		switch {
		case now.value == was:
		case was == 0:
			share, c.Change = 1, "from 0"
		default:
			share = now.value/was - 1
			c.Change = fmt.Sprintf("%+.1f%%", 100*share)
		}
		if math.Abs(share) >= noise || now.exact && share != 0 {
			c.Verdict = "worse"
			if share > 0 == now.moreIsBetter {
				c.Verdict = "better"
			}
		}
		c.Width = math.Round(500*min(math.Abs(share), 1)) / 10
		if c.From = 50; share < 0 {
			c.From -= c.Width
		}
		all = append(all, c)
	}
	return all
}

// unlike lists the settings that differ, which may explain a change.
func unlike(run, baseline *results.Results) string {
	var differences []string
	add := func(name, was, now string) {
		if was != now {
			differences = append(differences, fmt.Sprintf("%s (%q, now %q)", name, was, now))
		}
	}
	add("load", baseline.Describe(), run.Describe())
	add("API", baseline.Plan.API, run.Plan.API)
	for _, key := range []string{"delay_ms", "stream_interval_ms", "stream_content_frames", "jitter_ms", "faults", "slots", "envoy_config", "envoy_version", "cpus"} {
		add(key, baseline.Env[key], run.Env[key])
	}
	for _, kind := range results.Kinds() {
		if was, now := baseline.Overall.Figures[kind.Name].Source, run.Overall.Figures[kind.Name].Source; was != "" && now != "" {
			add("source of "+kind.Name, was, now)
		}
	}
	return strings.Join(differences, "; ")
}
