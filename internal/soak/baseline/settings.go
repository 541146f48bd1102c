package baseline

import (
	"fmt"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// notePrefix begins every note about a baseline, so that those about one can be replaced by those about another.
const notePrefix = "the baseline "

// Notes tell what must be known to trust a comparison.
func Notes(run, baseline *results.Results) (notes []string) {
	if settings := unlike(run, baseline); settings != "" {
		notes = append(notes, notePrefix+"was set up differently: "+settings)
	}
	if len(baseline.Rounds) == 1 && baseline.Ramp == nil {
		notes = append(notes, notePrefix+"has one round, and so no spread to allow for")
	}
	return notes
}

// IsNote reports whether a note is one of the Notes.
func IsNote(note string) bool { return strings.HasPrefix(note, notePrefix) }

// unlike lists the settings that differ, which may explain a change.
func unlike(run, baseline *results.Results) string {
	var differences []string
	add := func(name string, was, is any) {
		if was != is {
			differences = append(differences,
				fmt.Sprintf("%s (%q in the baseline, %q here)", name, fmt.Sprint(was), fmt.Sprint(is)))
		}
	}
	add("load", baseline.Describe(), run.Describe())
	add("model", baseline.Plan.Model, run.Plan.Model)
	add("records", strings.Join(baseline.Plan.Replay, " "), strings.Join(run.Plan.Replay, " "))
	add("API", baseline.Plan.API, run.Plan.API)
	add("built-in gateway", known(baseline, "envoy_config"), known(run, "envoy_config"))
	add("ssetap was scraped", baseline.Plan.MetricsURL != "", run.Plan.MetricsURL != "")
	add("objective", strings.Join(baseline.Plan.SLO, " "), strings.Join(run.Plan.SLO, " "))
	// Not all stored results have their workload.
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
		"envoy_version", "cpus", "dead_replica",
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
