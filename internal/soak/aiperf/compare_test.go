package aiperf

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

// The export is AIPerf 0.13.0's, of one answer from llama.cpp and one 404.
func TestReadingAnExport(t *testing.T) {
	file, err := os.Open("testdata/profile_export.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	got, err := readExport(file)
	if err != nil {
		t.Fatal(err)
	}
	const answered = "174a9280-e812-40d8-a9d9-d6a87328bf12"
	for name, want := range map[string]float64{
		inputTokens: 35, outputTokens: 16, outputFrames: 16, firstOutput: 0.527478, meanGap: 0.035482, perToken: 0.035482,
	} {
		if value := got[answered].Values[name]; math.Abs(value-want) > 1e-6 {
			t.Errorf("%s is %v, want %v", name, value, want)
		}
	}
	if delete(got, answered); len(got) != 1 {
		t.Fatalf("the other requests: %+v", got)
	}
	for _, refused := range got {
		if refused.Failure != "404 Not Found" || len(refused.Values) > 0 {
			t.Errorf("the 404: %+v", refused)
		}
	}
}

func TestOnlySoundRequestsWithEqualCountsAgree(t *testing.T) {
	aiperf := map[string]measures{"id": {Values: map[string]float64{inputTokens: 5, outputTokens: 3, outputFrames: 3, firstOutput: 0.25}}}
	tap := func(outcome record.Outcome, tokens int64) map[string]measures {
		return map[string]measures{"id": fromRecord(record.Record{
			Outcome: outcome, InputTokens: new(int64(5)), OutputTokens: &tokens, OutputFrames: 3,
			Times: record.Times{FirstOutput: new(0.2)},
		})}
	}
	for _, c := range []struct {
		tap   map[string]measures
		agree bool
		want  string
	}{
		{tap(record.Complete, 3), true, "250.0 ms 200.0 ms 50.0 ms"},
		{tap(record.Complete, 4), false, "output_tokens: AIPerf 3, ssetap 4"},
		{tap(record.Complete, 0), false, "output_tokens: AIPerf 3, ssetap 0"},
		{tap(record.Truncated, 3), false, "ssetap saw truncated"},
		{nil, false, "ssetap has no record"},
	} {
		var out strings.Builder
		agree, err := conclude(join(aiperf, c.tap), filepath.Join(t.TempDir(), "comparison.jsonl"), &out)
		if err != nil || agree != c.agree || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), c.want) {
			t.Errorf("got %v, %v and %s, want %q", agree, err, &out, c.want)
		}
	}
}

func TestTheWayToTheServer(t *testing.T) {
	for url, want := range map[string][2]string{ // Envoy's backend, or else the mock's upstream.
		"http://127.0.0.1:8080":                     {"127.0.0.1:8080", ""},
		"http://127.0.0.1:8080/v1/chat/completions": {"127.0.0.1:8080", ""},
		"http://127.0.0.1:8080/llm/v1/":             {"", "http://127.0.0.1:8080/llm"},
		"https://llm.example/v1":                    {"", "https://llm.example"},
		"https://user:password@llm.example":         {},
	} {
		got, err := inFrontOf(url)
		if [2]string{got.Backend, got.Mock.Upstream} != want || (err != nil) != (want == [2]string{}) {
			t.Errorf("%s: got %+v and %v", url, got, err)
		}
	}
}
