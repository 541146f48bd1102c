package results

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, profilesDir), 0o755))
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	dir, at := filepath.Join(t.TempDir(), "new", "folder"), time.Unix(1e9, 0).UTC()
	want := &Results{
		Dir: dir, Env: map[string]string{"a": "b=c", "two": "lines joined"}, Samples: []Sample{{Time: at, Memory: &Memory{RSS: 1}, Recent: Recent{FirstFrameP50: new(0.5)}}},
		GatewaySamples: []Sample{{Time: at, Memory: &Memory{RSS: 2}}},
		Summary:        Summary{Version: Version, StartedAt: at, Rounds: []Round{{Name: "round-1", Resources: Resources{Samples: 1}}}},
	}
	f, err := NewFolder(dir, false)
	must(t, err)
	must(t, f.Create())
	f.WriteSummary(&want.Summary)
	f.WriteEnv(map[string]string{"a": "b=c", "two": "lines\njoined"})
	f.AddSample(Tap, want.Samples[0])
	f.AddSample(Gateway, want.GatewaySamples[0])
	must(t, f.Close())
	got, err := Read(dir)
	must(t, err)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOverwritingRemovesOnlyResults(t *testing.T) {
	kept := map[string]bool{summaryFile: false, "profiles/heap-round-9-end.pb.gz": false, "notes.txt": true, "profiles/cpu.pb.gz": true}
	files := map[string]string{}
	for name := range kept {
		files[name] = "old"
	}
	dir := folderOf(t, files)
	f, err := NewFolder(dir, true)
	must(t, err)
	must(t, f.Create())
	for name, want := range kept {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFailedWriteIsReportedAtTheEnd(t *testing.T) {
	f, err := NewFolder(filepath.Join(t.TempDir(), "never-created"), false)
	must(t, err)
	f.WriteSummary(&Summary{})
	if err := f.Close(); err == nil || !strings.Contains(err.Error(), "writing the results") {
		t.Errorf("got %v", err)
	}
}

func TestReading(t *testing.T) {
	const summary, sample = `{"version":1,"started_at":"2026-01-01T00:00:00Z","a_later_field":1}`, `{"rss_bytes":1}` + "\n"
	for _, c := range []struct{ summary, samples, want string }{
		{summary, sample + sample[:7], ""}, // As a killed run leaves it.
		{summary, sample + "nonsense\n" + sample, "timeseries.json, line 2"},
		{`{"version":2,"rounds":"of another shape"}`, "", "format version 2"},
		{`{"name":"something else"}`, "", "not a soak summary"},
		{summary[:20], "", "unexpected end"},
	} {
		r, err := Read(folderOf(t, map[string]string{summaryFile: c.summary, samplesFile: c.samples}))
		if c.want == "" && (err != nil || len(r.Samples) != 1) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("got %+v and %v, want %q", r, err, c.want)
		}
	}
}

func TestBenchLeavesOutWhatWasNotMeasured(t *testing.T) {
	s := Summary{ResponseMode: Streaming, Rounds: make([]Round, 2)}
	s.Rounds[1].Figures = map[string]Figure{"first_frame": {Count: 9, P50: 0.5, P99: 0.75}}
	_, got, _ := strings.Cut(string(s.bench(Tap)), "response-mode: streaming\n")
	if want := `Unit p50-first-frame-ns better=lower assume=exact
Unit p99-first-frame-ns better=lower assume=exact
BenchmarkSoak/round=2 1 500000000 p50-first-frame-ns 750000000 p99-first-frame-ns
`; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAServerCannotSteerTheTerminal(t *testing.T) {
	s := Summary{Version: Version, Notes: []string{"a\x1b[2Jb"}}
	s.Overall.Failures = map[string]int{"c\x1b[2Jd": 1}
	var out strings.Builder
	if s.Print(&out); !strings.Contains(out.String(), "a\ufffd[2Jb") || !strings.Contains(out.String(), "c\ufffd[2Jd") {
		t.Errorf("%q", &out)
	}
}

// A tap that gets a request and its whole answer in one read measures no time between them.
func TestALatencyOfZeroIsInTheBenchFile(t *testing.T) {
	round := Round{Measures: Measures{Successful: 1, View: View{Figures: map[string]Figure{"duration": {Count: 1}}}}}
	s := Summary{Rounds: []Round{round, {}}}
	if text := string(s.bench(Tap)); strings.Count(text, " 0 p99-latency-ns") != 1 {
		t.Errorf("want the latency of the first round alone in\n%s", text)
	}
}
