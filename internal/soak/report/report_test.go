package report

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
)

func TestChangesFromTheBaseline(t *testing.T) {
	run := func(success, throughput, p50, p99 float64, malformed int) *results.Results {
		r := &results.Results{Summary: results.Summary{Version: 1, MeasuredRequests: results.Requests{Total: 1000, SuccessRate: success}}}
		r.Overall.Throughput, r.Overall.Malformed = throughput, map[string]int{"invalid_json": malformed}
		r.Overall.Figures = map[string]results.Figure{"first_frame": {P50: p50, P99: p99}}
		return r
	}
	got := map[string]string{}
	for _, c := range changes(run(0.999, 150, 0.51, 0.5, 1), run(1, 100, 0.5, 1, 0)) {
		got[c.Name] = strings.TrimSpace(c.Change + " " + c.Verdict)
	}
	if want := (map[string]string{
		"Success rate": "-0.1% worse", "Malformed frames per 1,000 requests": "from 0 worse", "Requests a second": "+50.0% better",
		"First frame p50": "+2.0%", "First frame p99": "-50.0% better",
	}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestALongLineKeepsItsSpikeAndItsHole(t *testing.T) {
	line := timeline{start: time.Unix(0, 0), length: 100_000 * time.Second, interval: time.Second}
	for i := range int64(100_000) {
		if i < 50_000 || i > 51_000 {
			line.samples = append(line.samples, results.Sample{Time: time.Unix(i, 0), RSS: 1})
		}
	}
	line.samples[777].RSS = 9
	points := line.line("", "", func(s results.Sample) *float64 { return &s.RSS }).points
	highest, stretches := 0.0, 0
	for _, p := range points {
		if highest = max(highest, p.y); p.starts {
			stretches++
		}
	}
	if len(points) > maxPoints || highest != 9 || stretches != 2 {
		t.Errorf("%d points in %d stretches, the highest %v", len(points), stretches, highest)
	}
}

func TestSparseResultsStillMakeAPage(t *testing.T) {
	const started = `"started_at":"2026-01-01T00:00:00Z"`
	for want, summary := range map[string]string{
		"no request was measured": `{"version":1,` + started + `}`,
		"9 of 10 (90%)":           `{` + started + `,"measured_requests":{"successful":9,"total":10,"success_rate":0.9},"rounds":[{"name":"round-1"}]}`,
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"summary.json": summary, "timeseries.json": `{"ts":"2026-01-01T00:00:00Z"}` + "\n"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		path, err := Write(dir, dir)
		if err != nil {
			t.Fatal(err)
		}
		page, _ := os.ReadFile(path)
		if text := string(page); !strings.Contains(text, want) || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
			t.Errorf("want %q and only finite numbers in\n%s", want, page)
		}
	}
}
