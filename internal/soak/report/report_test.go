package report

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
)

// soak returns results with one round of 100 requests for each of these times to the first frame.
func soak(successful int, perSecond float64, firstFrames ...float64) *results.Results {
	r := &results.Results{Summary: results.Summary{Version: 1, Passed: true}}
	rounds := len(firstFrames)
	r.MeasuredRequests = results.Requests{Successful: successful * rounds, Total: 100 * rounds, SuccessRate: float64(successful) / 100}
	var all summary.Distribution
	view := func(d *summary.Distribution) *results.View {
		return &results.View{Figures: map[string]results.Figure{"first_frame": results.NewFigure(d, results.FromClient, true)}}
	}
	for _, seconds := range firstFrames {
		var times summary.Distribution
		for range successful {
			times.Add(seconds)
		}
		all.Merge(&times)
		r.Rounds = append(r.Rounds, results.Round{Measures: results.Measures{
			TotalRequests: 100, Successful: successful, Failed: 100 - successful, Throughput: perSecond, Client: view(&times),
		}})
	}
	r.Overall.Client = view(&all)
	return r
}

func pageOf(t *testing.T, run, earlier *results.Results) *page {
	t.Helper()
	p, err := newPage(run, earlier)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// changes returns the change and the verdict of each row.
func changes(p *page) string {
	var rows []string
	for _, row := range p.Changes.Rows {
		rows = append(rows, strings.TrimSpace(strings.Join(row.Cells[4:], " ")))
	}
	return strings.Join(rows, ", ")
}

func TestTheVerdictFollowsTheRowsShown(t *testing.T) {
	for want, run := range map[string]*results.Results{
		"none, +50.0% better, -50.0% better, -50.0% better": soak(100, 15, 0.5),
		"none, -8.0%, +25.0%, +25.0%":                       soak(100, 9.2, 1.25),
		"none, -20.0% worse, +50.0% worse, +50.0% worse":    soak(100, 8, 1.5),
		"up from 0 worse, +100.0%, -90.0%, -90.0%":          soak(50, 40, 0.1), // Nothing is better where more fail.

		"up from 0 worse, -100.0% worse, not measured cannot pass, not measured cannot pass": soak(0, 320, 0),
	} {
		p := pageOf(t, run, soak(100, 10, 0.9, 1, 1.1))
		if got := changes(p); got != want || run.Passed == strings.Contains(want, "worse") {
			t.Errorf("got %s under %q, want %s", got, run.Verdict(), want)
		}
	}
}

func TestTheVerdictIsAboutTheBaselineShown(t *testing.T) {
	failedOnce := func() *results.Results {
		run := soak(100, 10, 1.4, 1.4)
		run.Passed, run.Plan.Baseline = false, "old"
		run.Gates = []results.Verdict{{Gate: "regression <= 50%", Measured: "900%", Remark: "against old"}}
		run.Notes = []string{"the baseline has one round, and so no spread to allow for", "another note"}
		return run
	}
	p := pageOf(t, failedOnce(), soak(100, 10, 1, 1))
	if p.Run.Verdict() != "Passed" || strings.Contains(changes(p), "worse") || !strings.Contains(p.Changes.Remark, "over 50% beyond") {
		t.Errorf("%s, above %s. %s", p.Run.Verdict(), changes(p), p.Changes.Remark)
	}
	if !slices.Equal(p.Run.Notes, []string{"another note"}) {
		t.Errorf("the notes are %q", p.Run.Notes)
	}
	if notes := pageOf(t, failedOnce(), nil).Run.Notes; !strings.Contains(notes[2], "judged against old, which this page does not show") {
		t.Errorf("without a baseline, the notes are %q", notes)
	}
}

// ramp returns results whose steps at concurrency 2, 4, 8 and so on held (+), missed (-) or were cut short (?).
func ramp(steps string) *results.Results {
	r := soak(100, 10, slices.Repeat([]float64{1}, len(steps))...)
	r.Plan.Ramp.Over, r.Interrupted = results.OverConcurrency, strings.Contains(steps, "?")
	for i, step := range steps {
		r.Rounds[i].Step = &results.Step{Load: float64(int(2) << i), Held: step == '+'}
		if step != '?' {
			r.Rounds[i].Step.Gates = []results.Verdict{{Gate: "slo_met >= 99%", Passed: step == '+'}}
		}
	}
	r.Ramp = results.NewRamp(r.Rounds)
	return r
}

func TestRampsClaimOnlyWhatTheirStepsShow(t *testing.T) {
	for _, c := range []struct{ run, baseline, capacity, change string }{
		{"++--", "+++--", "4", "-50.0% worse"},
		{"+++--", "++--", "8", "+100.0% better"},
		{"++", "+++--", "at least 4", "not known cannot pass"},
		{"++?", "+++--", "at least 4", "not known cannot pass"},
		{"+++--", "++", "8", "none shown"},
		{"++--", "+++", "4", "-50.0% worse"},
		{"?", "+--", "not measured", "not known cannot pass"},
	} {
		p := pageOf(t, ramp(c.run), ramp(c.baseline))
		if p.Cards[0].Value != c.capacity || changes(p) != c.change {
			t.Errorf("%s against %s: the capacity is %s, and the change %s", c.run, c.baseline, p.Cards[0].Value, changes(p))
		}
	}
	var text strings.Builder
	if ramp("++?").Print(&text); !strings.Contains(text.String(), "Cut short") || strings.Contains(text.String(), "NO") {
		t.Errorf("an interrupted ramp reads:\n%s", &text)
	}
	for _, p := range []*page{pageOf(t, ramp("+--"), soak(100, 10, 1)), pageOf(t, soak(100, 10, 1), ramp("+--"))} {
		if want := "a ramp and a plain run cannot be compared"; p.Incomparable != want || !strings.Contains(p.Run.Verdict(), want) {
			t.Errorf("%q, under the verdict %q", p.Incomparable, p.Run.Verdict())
		}
	}
}

func TestWhatWentWrongLeavesOutNothing(t *testing.T) {
	if clean := wentWrong(&soak(100, 10, 1).Summary); len(clean.Rows) > 0 || clean.Remark != "Nothing." {
		t.Errorf("of a clean run: %s", clean.Text())
	}
	for want, spoil := range map[string]func(*results.Summary){
		"Missed the SLO  7: gap 5, first_output 2": func(s *results.Summary) { s.Overall.SLO = map[string]int{"met": 93, "gap": 5, "first_output": 2} },
		"Failed requests  1: aborted 1":            func(s *results.Summary) { s.Overall.Failures = map[string]int{"aborted": 1} },
		"Longest silence before a failure  1.00 s": func(s *results.Summary) { s.Overall.FinalSilence = 1 },
		"Failed  throughput >= 20 (10.0)":          func(s *results.Summary) { s.Gates = []results.Verdict{{Gate: "throughput >= 20", Measured: "10.0"}} },
		"Failed  the counts did not reconcile":     func(s *results.Summary) { s.Reconciliation = &results.Reconciliation{Binding: true} },
		"Stalls, by ssetap  3":                     func(s *results.Summary) { s.Overall.Stalls = 3 },
		"all at once  4":                           func(s *results.Summary) { s.Overall.Bursts = new(4) },
		"retried  5":                               func(s *results.Summary) { s.Overall.FailedAttempts = 5 },
		"Missed at concurrency 4  slo_met":         func(s *results.Summary) { *s = ramp("+-").Summary },
	} {
		s := &soak(100, 10, 1).Summary
		spoil(s)
		if got := wentWrong(s).Text(); !strings.Contains(got, want) {
			t.Errorf("got %swant %s", got, want)
		}
	}
}

// stretches returns the values of a line, parted at its holes.
func stretches(line summary.Line) [][]float64 {
	all := [][]float64{nil}
	for _, p := range line.Points {
		if math.IsNaN(p.Y) {
			all = append(all, nil)
		} else {
			all[len(all)-1] = append(all[len(all)-1], p.Y)
		}
	}
	return all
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
	got := stretches(line.line("", "", func(s results.Sample) *float64 { return s.InterFrameP99 }))
	if !slices.EqualFunc(got, [][]float64{{0.05, 0.05}, {9}, {0.05, 0.05}}, slices.Equal) {
		t.Errorf("the line is %v", got)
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
	parts := stretches(line.line("", "", func(s results.Sample) *float64 { return &s.RSS }))
	if all := slices.Concat(parts...); len(all) > maxPoints || slices.Max(all) != 9 || len(parts) != 2 {
		t.Errorf("%d points in %d stretches, the highest %v", len(all), len(parts), slices.Max(all))
	}
}

func TestSparseResultsStillMakeAPage(t *testing.T) {
	const started = `"started_at":"2026-01-01T00:00:00Z"`
	for want, summary := range map[string]string{
		"no request was measured": `{"version":1,` + started + `}`,
		"9 of 10, or 90%":         `{` + started + `,"measured_requests":{"successful":9,"total":10,"success_rate":0.9},"rounds":[{"name":"round-1"}]}`,
	} {
		dir := t.TempDir()
		for name, content := range map[string]string{"summary.json": summary, "timeseries.json": `{"ts":"2026-01-01T00:00:00Z"}` + "\n"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		path, _, err := Write(dir, dir)
		if err != nil {
			t.Fatal(err)
		}
		page, _ := os.ReadFile(path)
		if text := string(page); !strings.Contains(text, want) || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
			t.Errorf("want %q and only finite numbers in\n%s", want, page)
		}
	}
}
