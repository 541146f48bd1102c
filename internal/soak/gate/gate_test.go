package gate

import (
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/soak/results"
)

func parseGate(spec string) (Gate, error) {
	var maxima, minima []string
	if name, value, isMin := strings.Cut(spec, ">="); isMin {
		minima = []string{name + "=" + value}
	} else {
		maxima = []string{strings.Replace(spec, "<=", "=", 1)}
	}
	gates, err := Parse(maxima, minima)
	if err != nil {
		return Gate{}, err
	}
	return gates[0], nil
}

func TestGates(t *testing.T) {
	s := &results.Summary{
		MeasuredRequests: results.Requests{Successful: 999, Total: 1000, SuccessRate: 999.0 / 1000},
		ScrapeErrors:     1,
		Growth:           &results.Growth{RSS: 5 << 20, RSSShare: 0.1, Goroutines: 3, GoroutineShare: 0.25},
	}
	s.Overall.Stalls = 2
	s.Overall.Outcomes, s.Overall.Malformed = map[string]int{"complete": 1000}, map[string]int{"invalid_json": 1}
	s.Overall.Client = &results.View{Counts: results.Counts{Outcomes: s.Overall.Outcomes, Malformed: map[string]int{"invalid_json": 3}}}
	s.Overall.Figures = map[string]results.Figure{"first_frame": {Mean: 0.55, P50: 0.5, P90: 0.6, P99: 0.8}, "audio_rtf": {P50: 0.4}}
	for passes, fails := range map[string]string{
		"success_rate>=0.999":     "success_rate>=0.9991",
		"success_rate>=99.9%":     "success_rate>=100%",
		"malformed<=3":            "malformed<=2",
		"stalls<=2":               "stalls<=1",
		"scrape_errors<=1":        "scrape_errors<=0",
		"rss_growth<=10%":         "rss_growth<=0.09",
		"rss_growth<=5MiB":        "rss_growth<=5MB",
		"goroutine_growth<=3":     "goroutine_growth<=2",
		"goroutine_growth<=25%":   "goroutine_growth<=24%",
		"first_frame_mean<=550ms": "first_frame_mean<=549ms",
		"first_frame_p50>=0.5s":   "first_frame_p50>=501ms",
		"first_frame_p90<=600ms":  "first_frame_p90<=599ms",
		"first_frame_p99<=800ms":  "first_frame_p99<=799ms",
		"audio_rtf_p50<=0.4":      "first_audio_p50<=1h", // Not measured.
	} {
		for spec, want := range map[string]bool{passes: true, fails: false} {
			gate, err := parseGate(spec)
			if err != nil {
				t.Fatal(err)
			}
			if got := gate.Judge(s); got.Passed != want {
				t.Errorf("%s: %+v", spec, got)
			}
			if got := gate.Judge(&results.Summary{}); got.Passed && !strings.HasPrefix(spec, "scrape_errors") {
				t.Errorf("%s passed a soak that measured nothing", spec)
			}
		}
	}
}

func TestBadGatesSayWhy(t *testing.T) {
	for spec, want := range map[string]string{
		"malformed":           "NAME=VALUE",
		"first_frame_p95=1s":  "no such gate",
		"first_frame_p99=800": "with its unit",
		"malformed=NaN":       "not a number",
		"success_rate>=99.9":  "between 0 and 1",
		"rss_growth=20":       "a percentage or a size",
	} {
		if _, err := parseGate(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}
