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

type counts = map[string]int

// sound returns a run of 1,000 requests, whose tap saw just those.
func sound() *results.Summary {
	growth := &results.Growth{RSS: 5 << 20, RSSShare: 0.1, Goroutines: 3, GoroutineShare: 0.25, Heap: 1 << 20, HeapShare: 0.5}
	s := &results.Summary{ScrapeErrors: 1, Growth: growth, GatewayGrowth: &results.Growth{RSS: 9 << 20, Goroutines: 7, HeapShare: 2}}
	s.Overall = results.Measures{
		TotalRequests: 1000, Successful: 999, Failed: 1, Throughput: 100, TokensPerSecond: new(640.0), Stalls: 2,
		Bursts: new(4), SLO: counts{"met": 980, "gap": 20},
	}
	s.Overall.Counts = results.Counts{Outcomes: counts{"complete": 1000}, Malformed: counts{"invalid_json": 1}, Defects: counts{"sequence": 2}}
	s.Overall.Figures = map[string]results.Figure{"first_frame": {Count: 1000, P50: 0.1}, "audio_rtf": {Count: 1000, P50: 0.4}}
	s.Overall.Client = &results.View{
		Counts: results.Counts{Outcomes: s.Overall.Outcomes, Malformed: counts{"invalid_json": 3}, Defects: counts{}},
		Figures: map[string]results.Figure{
			"first_frame":           {Count: 999, Mean: 0.55, P50: 0.5, P90: 0.6, P95: new(0.7), P99: 0.8, Max: new(0.9)},
			"inter_frame":           {Count: 60000, Max: new(5.0)},
			"inter_frame_max":       {Count: 999, P50: 2},
			"time_per_output_token": {Count: 995, P50: 0.02},
		},
	}
	return s
}

func judge(t *testing.T, spec string, s, baseline *results.Summary) results.Verdict {
	t.Helper()
	gate, err := parseGate(spec)
	if err != nil {
		t.Fatal(err)
	}
	return gate.Judge(s, baseline)
}

func TestGates(t *testing.T) {
	for passes, fails := range map[string]string{
		"requests>=1000":                "requests>=1001",
		"success_rate>=0.999":           "success_rate>=0.9991",
		"success_rate>=99.9%":           "success_rate>=100%",
		"throughput>=99.8":              "throughput>=100", // The failed request does not count.
		"output_tokens_per_second>=640": "output_tokens_per_second>=641",
		"slo_met>=98%":                  "slo_met>=0.981",
		"malformed<=3":                  "malformed<=2",
		"defects<=2":                    "defects<=1",
		"bursts<=4":                     "bursts<=3",
		"bursts<=0.4%":                  "bursts<=0.3%",
		"stalls<=2":                     "stalls<=1",
		"scrape_errors<=1":              "scrape_errors<=0",
		"rss_growth<=10%":               "rss_growth<=0.09",
		"rss_growth<=5MiB":              "rss_growth<=5MB",
		"heap_growth<=50%":              "heap_growth<=1000KiB",
		"goroutine_growth<=3":           "goroutine_growth<=2",
		"goroutine_growth<=25%":         "goroutine_growth<=24%",
		"gateway_rss_growth<=9MiB":      "gateway_rss_growth<=8MiB",
		"gateway_heap_growth<=200%":     "gateway_heap_growth<=1",
		"gateway_goroutine_growth<=7":   "gateway_goroutine_growth<=6",
		"first_frame_mean<=550ms":       "first_frame_mean<=549ms",
		"first_frame_p50>=0.5s":         "first_frame_p50<=499ms", // ssetap's 100 ms has no say.
		"first_frame_p90<=600ms":        "first_frame_p90<=599ms",
		"first_frame_p95<=700ms":        "first_frame_p95<=699ms",
		"first_frame_p99<=800ms":        "first_frame_p99<=799ms",
		"first_frame_max<=900ms":        "first_frame_max<=899ms",
		"inter_frame_max<=5s":           "inter_frame_max<=4s",
		"inter_frame_max_p50<=2s":       "inter_frame_max_p50<=1s",
		"audio_rtf_p50<=0.4":            "first_audio_p50<=1h", // Not measured.
	} {
		for spec, want := range map[string]bool{passes: true, fails: false} {
			if got := judge(t, spec, sound(), nil); got.Passed != want {
				t.Errorf("%s: %+v", spec, got)
			}
			if got := judge(t, spec, &results.Summary{}, nil); got.Passed && !strings.HasPrefix(spec, "scrape_errors") {
				t.Errorf("%s passed a soak that measured nothing", spec)
			}
		}
	}
}

func TestAFigureThatMissesRequestsCannotPass(t *testing.T) {
	type summary = *results.Summary
	fail := func(n int) func(summary) {
		return func(s summary) {
			s.Overall.Successful, s.Overall.Failed = 1000-n, n
			for _, name := range []string{"first_frame", "inter_frame_max"} {
				s.Overall.Client.Figures[name] = results.Figure{Count: 1000 - n}
			}
		}
	}
	watch := func(c results.Coverage) func(summary) {
		return func(s summary) { s.Overall.Client, s.Overall.TapCoverage = nil, c }
	}
	shared := func(s summary) { s.Overall.TapCoverage.Others = 500 }
	for _, c := range []struct {
		spec   string
		change func(summary)
		doubt  string // Empty if the gate passes.
	}{
		{"first_frame_p50<=1h", fail(10), ""},
		{"first_frame_p50<=1h", fail(11), "11 of 1000 requests went wrong"},
		{"inter_frame_max<=1h", fail(11), "11 of 1000 requests went wrong"},
		{"first_frame_p50<=1h", func(s summary) { s.Overall.Successful, s.Overall.Failed = 500, 500 }, ""}, // They broke off later.
		{"time_per_output_token_p50<=1h", func(s summary) {
			s.Overall.Bursts, s.Overall.Client.Figures["time_per_output_token"] = new(500), results.Figure{Count: 500}
		}, "500 of 1000"},
		{"time_per_output_token_p50<=1h", func(s summary) { s.Overall.WithoutUsage = 11 }, "11 of 1000 answers reported no usage"},
		{"first_frame_p50<=1h", func(s summary) { s.Overall.WithoutUsage = 11 }, ""},
		{"success_rate>=0.9", watch(results.Coverage{Missed: 10}), ""},
		{"success_rate>=0.9", watch(results.Coverage{Missed: 11}), "ssetap missed 11 of 1011"},
		{"success_rate>=0.9", watch(results.Coverage{Missed: 11, Unknown: 11}), "11 of 1011 requests are unknown"},
		{"success_rate>=0.9", watch(results.Coverage{Waiting: 1000}), ""},
		{"success_rate>=0.9", watch(results.Coverage{Waiting: 1001}), "1001 of 2001 requests had no response yet"},
		{"first_frame_p50<=1h", watch(results.Coverage{Blind: 0.5}), "lost for 50.0% of the time"},
		{"success_rate>=0.9", func(s summary) { s.Overall.TapCoverage.Missed = 900 }, ""}, // The client saw them.
		{"stalls<=9", func(s summary) { s.Overall.TapCoverage.Missed = 900 }, "ssetap missed 900 of 1000"},
		{"audio_rtf_p50<=1", shared, "500 answers of others"},
		{"defects<=0", shared, ""},
		{"gateway_rss_growth<=1GiB", func(s summary) { s.GatewayRestarts = 1 }, "the gateway restarted"},
	} {
		s := sound()
		c.change(s)
		if got := judge(t, c.spec, s, nil); got.Passed != (c.doubt == "") || !strings.Contains(got.Remark, c.doubt) {
			t.Errorf("%s: got %+v, want %q", c.spec, got, c.doubt)
		}
	}
}

func TestBadGatesSayWhy(t *testing.T) {
	for spec, want := range map[string]string{
		"malformed":           "NAME=VALUE",
		"first_frame_p97=1s":  "no such gate",
		"first_frame_p99=800": "with its unit",
		"first_frame_p99=-1s": "cannot be negative",
		"malformed=NaN":       "not a number",
		"success_rate>=99.9":  "between 0 and 1",
		"rss_growth=20":       "a percentage or a size",
		"regression=10":       "a share up to 1 or a percentage",
	} {
		if _, err := parseGate(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestAVerdictExplainsASurprise(t *testing.T) {
	short := sound()
	short.Overall.Bursts = nil
	for spec, want := range map[string]string{
		"bursts<=0":           "no answer had 20 output frames",
		"success_rate<=0.999": "--min sets a lower limit",
	} {
		if got := judge(t, spec, short, nil); !strings.Contains(got.Remark, want) {
			t.Errorf("%s: got %+v, want %q", spec, got, want)
		}
	}
}

func TestFindingNoFlawInNoAnswerProvesNothing(t *testing.T) {
	for _, hasClient := range []bool{true, false} {
		s := &results.Summary{Growth: &results.Growth{}}
		s.Overall = results.Measures{TotalRequests: 100, Failed: 100}
		s.Overall.Outcomes = counts{"http_error": 100}
		if hasClient {
			s.Overall.Client = &s.Overall.View
		}
		for _, name := range []string{"stalls", "malformed", "defects", "bursts"} {
			if got := judge(t, name+"<=0", s, nil); got.Passed || got.Measured != "not measured" || got.Remark == "" {
				t.Errorf("of only HTTP errors: %+v", got)
			}
		}
		if got := judge(t, "rss_growth<=10%", s, nil); got.Passed {
			t.Errorf("of only HTTP errors: %+v", got)
		}

		s.Overall.Outcomes, s.Overall.Whole = counts{"complete": 100}, 100
		for name, want := range map[string]bool{"stalls": false, "malformed": false, "bursts": false, "defects": true} {
			if got := judge(t, name+"<=0", s, nil); got.Passed != want {
				t.Errorf("of only whole answers: %+v", got)
			}
		}

		s.Overall.Outcomes, s.Overall.Whole, s.Overall.Stalls = counts{"complete": 2, "http_error": 98}, 0, 1
		if got := judge(t, "stalls<=1%", s, nil); got.Passed || got.Measured != "50%" {
			t.Errorf("HTTP errors dilute the share: %+v", got)
		}
	}
}
