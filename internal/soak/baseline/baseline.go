// Package baseline compares a soak with an earlier one, and tells a real change from the spread between rounds.
package baseline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// Change is one measure in the baseline and in this run.
type Change struct {
	Name   string
	Format func(float64) string
	Gated  bool // The regression gate looks at it.

	Before, After float64 // Each is typical of its run's rounds.
	Low, High     float64 // Of the baseline's rounds.
	Missing       bool    // This run did not measure it, so there is no After.
	// Worsening is how far After lies beyond the noise, as a share of Before. It is negative for a change to the
	// better, 0 for one within the noise, and 1 for any worsening from 0.
	Worsening float64
}

// Compare returns a Change for each measure that the baseline has.
func Compare(run, baseline *results.Summary) (changes []Change) {
	for _, m := range measures(run, baseline) {
		before := m.values(baseline)
		if len(before) == 0 {
			continue
		}
		c := Change{Name: m.name, Format: m.format, Gated: !m.ungated}
		c.Before, c.Low, c.High = m.typical(before), slices.Min(before), slices.Max(before)
		after := m.values(run)
		c.Missing = len(after) == 0
		if !c.Missing {
			c.After = m.typical(after)
			c.Worsening = m.worsening(c)
		}
		changes = append(changes, c)
	}
	return changes
}

// worsening takes as noise the range of the baseline's rounds, and as much again on either side. This run's own
// spread does not widen that, or a gateway could pass by being erratic.
func (m measure) worsening(c Change) float64 {
	margin := max(c.High-c.Low, m.floor)
	beyond := max(0, c.After-(c.High+margin)) + min(0, c.After-(c.Low-margin))
	if beyond == 0 {
		return 0
	}
	if m.moreIsBetter {
		beyond = -beyond
	}
	if c.Before == 0 {
		return math.Copysign(1, beyond)
	}
	return beyond / c.Before
}

// Unlike lists the settings that differ, which may explain a change.
func Unlike(run, baseline *results.Results) string {
	var differences []string
	add := func(name string, was, is any) {
		if was != is {
			differences = append(differences,
				fmt.Sprintf("%s (%q in the baseline, %q here)", name, fmt.Sprint(was), fmt.Sprint(is)))
		}
	}
	add("load", baseline.Describe(), run.Describe())
	add("model", baseline.Plan.Model, run.Plan.Model)
	add("API", baseline.Plan.API, run.Plan.API)
	add("built-in gateway", known(baseline, "envoy_config"), known(run, "envoy_config"))
	add("ssetap was scraped", baseline.Plan.MetricsURL != "", run.Plan.MetricsURL != "")
	add("objective", strings.Join(baseline.Plan.SLO, " "), strings.Join(run.Plan.SLO, " "))
	// Earlier releases did not store their workload.
	if was, is := baseline.Plan.Workload, run.Plan.Workload; was != (results.Workload{}) && is != (results.Workload{}) {
		add("prompts", was.Prompts, is.Prompts)
		add("input tokens", was.InputTokens, is.InputTokens)
		add("output tokens", was.OutputTokens, is.OutputTokens)
		add("ignore_eos", was.IgnoreEOS, is.IgnoreEOS)
		add("tool calls", was.ToolCalls, is.ToolCalls)
		add("hang-ups", was.HangUps, is.HangUps)
	}
	for _, key := range []string{
		"delay_ms", "stream_interval_ms", "stream_content_frames", "jitter_ms", "faults", "slots", "envoy_config",
		"envoy_version", "cpus",
	} {
		if known(baseline, key) && known(run, key) {
			add(key, baseline.Env[key], run.Env[key])
		}
	}
	return strings.Join(differences, "; ")
}

// known reports whether run-env.txt has a setting. It lacks those of the mock and Envoy for someone else's gateway.
func known(r *results.Results, key string) bool {
	value, present := r.Env[key]
	return present && value != "unknown"
}
