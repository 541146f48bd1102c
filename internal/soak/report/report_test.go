package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// rounds returns results with one round of 100 requests for each of these times to the first frame.
func rounds(successful int, perSecond float64, firstFrames ...float64) *results.Results {
	r := &results.Results{}
	r.MeasuredRequests = results.Requests{Total: 100 * len(firstFrames), SuccessRate: float64(successful) / 100}
	for _, seconds := range firstFrames {
		m := results.Measures{TotalRequests: 100, Successful: successful, Failed: 100 - successful, Throughput: perSecond}
		m.Figures = map[string]results.Figure{"first_frame": {Count: min(successful, 50), P50: seconds}}
		r.Rounds = append(r.Rounds, results.Round{Measures: m})
	}
	return r
}

func TestChangesFromTheBaseline(t *testing.T) {
	earlier := rounds(100, 10, 0.9, 1, 1.1)
	for want, run := range map[string]*results.Results{
		"none, +50.0% better, -50.0% better":           rounds(100, 15, 0.5),
		"none, +2.0%, +25.0%":                          rounds(100, 10.2, 1.25),
		"none, -20.0% worse, +50.0% worse":             rounds(100, 8, 1.5),
		"up from 0 worse, -100.0% worse, not measured": rounds(0, 320, 0),
		"up from 0 worse, +100.0%, -90.0%":             rounds(50, 40, 0.1),
	} {
		var got []string
		for _, c := range changes(run, earlier) {
			got = append(got, strings.TrimSpace(c.Change+" "+c.Verdict))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestAStallIsADotAndNoClimb(t *testing.T) {
	line := timeline{start: time.Unix(0, 0), length: 20 * time.Second, interval: time.Second}
	gaps := map[int64]float64{0: 0.05, 1: 0.05, 10: 9, 15: 0.05, 16: 0.05}
	for second := range int64(20) {
		s := results.Sample{Time: time.Unix(second, 0)}
		if gap, measured := gaps[second]; measured {
			s.InterFrameP99 = &gap
		}
		line.samples = append(line.samples, s)
	}
	path, dots := line.line("", "", func(s results.Sample) *float64 { return s.InterFrameP99 }).trace(10)
	if strings.Count(path, "M") != 3 || strings.Count(path, "L") != 2 || dots != "M279.0 41.0h0" {
		t.Errorf("the line is %s, and the dots are %s", path, dots)
	}
}

func TestALongLineKeepsItsSpikeAndItsHole(t *testing.T) {
	line := timeline{start: time.Unix(0, 0), length: 100_000 * time.Second, interval: time.Second}
	for i := range int64(100_000) {
		if i < 50_000 || i > 51_000 {
			line.samples = append(line.samples, results.Sample{Time: time.Unix(i, 0), Memory: &results.Memory{RSS: 1}})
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

func TestSettingsThatDifferAreListedOnce(t *testing.T) {
	run, earlier := rounds(100, 10, 1), rounds(100, 10, 1)
	run.Plan.Model = "another"
	settings := unlike(run, earlier)
	run.Notes = []string{"the baseline was set up differently: " + settings}
	if again := unlike(run, earlier); !strings.Contains(settings, "another") || again != "" {
		t.Errorf("without a note %q, and with one %q", settings, again)
	}
}
