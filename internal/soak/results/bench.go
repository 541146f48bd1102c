package results

import (
	"bytes"
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// assumption tells benchstat how noisy a unit is. With one value a round, it shows a change only in an exact unit.
// But it reports a conflict if two files differ in this, so the units of semantic-router's harness keep that one's.
func assumption(unit string) string {
	switch unit {
	case "peak-RSS-bytes", "steady-RSS-bytes", "gc-live-bytes", "goroutines-steady", "p99-latency-ns":
		return "nothing"
	}
	return "exact"
}

// bench returns summary.bench with this process's memory, in the format of `go test -bench`.
// A row leaves out what was not measured.
func (s *Summary) bench(of Process) []byte {
	var units, rows bytes.Buffer
	declared := map[string]bool{}
	for i, r := range s.Rounds {
		var row string
		add := func(unit, better string, value float64) {
			if !declared[unit] {
				fmt.Fprintf(&units, "Unit %s better=%s assume=%s\n", unit, better, assumption(unit))
				declared[unit] = true
			}
			row += " " + strconv.FormatFloat(value, 'f', -1, 64) + " " + unit
		}
		if used := of.Resources(r); used.Samples > 0 {
			add("peak-RSS-bytes", "lower", used.PeakRSS)
			add("steady-RSS-bytes", "lower", used.SteadyRSS)
			add("gc-live-bytes", "lower", used.GCLive)
			add("goroutines-steady", "lower", used.GoroutinesSteady)
		}
		if r.Successful > 0 && r.Figure("duration").Count > 0 {
			add("p99-latency-ns", "lower", trim(r.P99Latency*1e6))
		}
		if r.SuccessRate != nil {
			add("success-rate", "higher", trim(*r.SuccessRate))
			add("requests/s", "higher", trim(r.SuccessesPerSecond()))
			add("malformed-frames", "lower", float64(r.MalformedFrames()))
		}
		for _, kind := range Kinds() {
			f := r.Figure(kind.Name)
			if f.Count == 0 || kind.Name == "audio_duration" { // Neither more nor less of it is better.
				continue
			}
			name, unit, scale := strings.ReplaceAll(kind.Name, "_", "-"), "-ns", 1e9
			if kind.Ratio {
				unit, scale = "", 1
			}
			add("p50-"+name+unit, "lower", trim(f.P50*scale))
			add("p99-"+name+unit, "lower", trim(f.P99*scale))
		}
		if row != "" {
			fmt.Fprintf(&rows, "BenchmarkSoak/round=%d 1%s\n", i+1, row)
		}
	}
	mode := "full"
	if s.Plan.Quick {
		mode = "quick"
	}
	return fmt.Appendf(nil, "concurrency: %d\ngoarch: %s\ngoos: %s\nmode: %s\nresponse-mode: %s\n%s%s",
		s.Plan.Concurrency, runtime.GOARCH, runtime.GOOS, mode, s.ResponseMode, &units, &rows)
}
