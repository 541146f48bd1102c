package slo

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

func mustParse(t *testing.T, values ...string) Objectives {
	t.Helper()
	objectives, err := Parse(values)
	if err != nil {
		t.Fatal(err)
	}
	return objectives
}

func decode(t *testing.T, fields string) *record.Record {
	t.Helper()
	var r record.Record
	if err := json.Unmarshal([]byte("{"+fields+"}"), &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

func TestParseKeepsWhatWasGiven(t *testing.T) {
	got := mustParse(t, "first_output=2s", " gap=0.5s", "httproute/a:b=c/rule/0:first_output=30s")
	if want := "[first_output=2s gap=500ms httproute/a:b=c/rule/0:first_output=30s]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for values, want := range map[string]string{
		"first_output":   "[ROUTE:]LIMIT=DURATION",
		"":               "[ROUTE:]LIMIT=DURATION",
		"ttft=2s":        `no limit "ttft": the limits are first_output`,
		"met=2s":         `no limit "met"`,
		"gap=2":          `"2" is not a positive duration`,
		"gap=0s":         "not a positive duration",
		"gap=-1s":        "not a positive duration",
		":gap=1s":        "name a route",
		"gap=1s,gap=2s":  "given twice",
		"a:gap=1s,a:gap": "[ROUTE:]LIMIT=DURATION",
	} {
		if _, err := Parse(strings.Split(values, ",")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", values, err, want)
		}
	}
}

const (
	// A later field of the same name replaces one of these.
	good = `"dialect":"openai_chat","status":200,"outcome":"complete","output_frames":11,"first_output_s":1,` +
		`"inter_output_mean_s":0.1,"inter_output_max_s":0.2,"time_per_output_token_s":0.05,"duration_s":2`
	left        = good + `,"outcome":"aborted","abort_cause":"client_left","time_per_output_token_s":null`
	leftUnheard = `"skipped":"no_response","abort_cause":"client_left"`
	leftSilent  = `"dialect":"openai_chat","status":200,"outcome":"aborted","abort_cause":"client_left"`
)

func TestJudge(t *testing.T) {
	objectives := mustParse(t, "batch:first_output=30s", "first_output=2s", "gap=500ms", "time_per_output_token=100ms", "duration=1m")
	for _, test := range []struct {
		name, fields string
		want         Result
	}{
		{"a good stream", good, Met},
		{"exactly at the limit", good + `,"first_output_s":2`, Met},
		{"late", good + `,"first_output_s":2.001`, FirstOutput},
		{"late and halting", good + `,"first_output_s":3,"inter_output_max_s":1`, FirstOutput},
		{"halting", good + `,"inter_output_max_s":1`, Gap},
		{"slow tokens", good + `,"time_per_output_token_s":0.2`, TimePerOutputToken},
		{"no token count", good + `,"time_per_output_token_s":null`, Met},
		{"one output", good + `,"output_frames":1,"inter_output_max_s":null,"inter_output_mean_s":null`, Met},
		{"long", good + `,"duration_s":61`, Duration},
		{"a route's own limit", good + `,"route":"batch","first_output_s":20`, Met},
		{"a route's other limits", good + `,"route":"batch","inter_output_max_s":1`, Gap},
		{"malformed and late", good + `,"malformed":{"invalid_json":1},"first_output_s":3`, Damaged},
		{"a defect", good + `,"defects":{"tool_arguments":1}`, Damaged},
		{"only irregular", good + `,"malformed":{},"irregular":{"missing_done":1}`, Met},
		{"truncated and malformed", good + `,"outcome":"truncated","malformed":{"unterminated":1}`, Failed},
		{"an error in the body", good + `,"outcome":"error"`, Failed},
		{"an error, and then the client left", good + `,"outcome":"error","abort_cause":"client_left"`, Failed},
		{"not SSE", good + `,"outcome":"not_sse"`, Failed},
		{"reset", good + `,"outcome":"aborted","abort_cause":"upstream_reset"`, Failed},
		{"cut for no known reason", good + `,"outcome":"aborted","abort_cause":"unknown"`, Failed},
		{"503", `"skipped":"http_error","status":503`, Failed},
		{"408", `"skipped":"http_error","status":408`, Failed},
		{"429", `"skipped":"http_error","status":429`, Failed},
		{"400", `"skipped":"http_error","status":400,"wait_s":9`, NotJudged},
		{"a filter's 403", `"skipped":"no_response","status":403,"abort_cause":"other"`, NotJudged},
		{"no response", `"skipped":"no_response","abort_cause":"upstream_reset"`, Failed},

		{"left late, before headers", leftUnheard + `,"wait_s":8`, FirstOutput},
		{"left soon, before headers", leftUnheard + `,"wait_s":1.9`, NotJudged},
		{"left late, after headers", leftSilent + `,"final_silence_s":8`, FirstOutput},
		{"left late, after a frame without output", leftSilent + `,"duration_s":1.5,"final_silence_s":1`, FirstOutput},
		{"left soon, after headers", leftSilent + `,"final_silence_s":1.9`, NotJudged},
		{"left in full flow", left + `,"final_silence_s":0.01`, NotJudged},
		{"left a stall", left + `,"final_silence_s":11`, Gap},
		{"left a stall that had other frames", left + `,"duration_s":9,"final_silence_s":0.1`, Gap},
		{"left a long answer", left + `,"output_frames":601,"duration_s":61,"final_silence_s":0`, Duration},
		{"left a garbled stream", left + `,"malformed":{"invalid_json":1},"final_silence_s":0`, Damaged},

		{"a feed", good + `,"dialect":"generic","outcome":"aborted"`, NotJudged},
		{"lost", `"skipped":"capacity","status":200`, NotJudged},
		{"not a stream", `"skipped":"not_stream","status":200`, NotJudged},
		{"a whole answer has no first output", `"skipped":"not_stream","status":200,"buffered":true,"duration_s":9`, Met},
		{"a long whole answer", `"skipped":"not_stream","status":200,"buffered":true,"duration_s":61`, Duration},
		{"a whole answer that is an error", `"skipped":"not_stream","status":200,"buffered":true,"duration_s":1,"finish":"error"`, Failed},
		{"not a model's", `"skipped":"http_error","status":503,"not_model":true`, NotJudged},
		{"the backend's side", good + `,"side":"backend"`, NotJudged},
		{"late only by a pause", good + `,"first_output_s":3,"uncertain":["first_output_s"]`, NotJudged},
		{"not timed", good + `,"first_output_s":null`, NotJudged},
		{"a gap that a pause may hide", good + `,"uncertain":["inter_output_max_s"]`, NotJudged},
		{"a gap proven despite a pause", good + `,"inter_output_max_s":1,"uncertain":["inter_output_max_s"]`, Gap},
		{"a pause that touched no limit", good + `,"uncertain":["headers_s"]`, Met},
		{"a silence that was a pause", left + `,"final_silence_s":11,"uncertain":["final_silence_s"]`, NotJudged},
	} {
		r := decode(t, test.fields)
		if got := objectives.Judge(r); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
		if testing.AllocsPerRun(1, func() { objectives.Judge(r) }) > 0 {
			t.Errorf("%s: judging allocates", test.name)
		}
	}
}

func TestJudgeWithoutLimits(t *testing.T) {
	for fields, want := range map[string]Result{
		good + `,"first_output_s":99`: Met,
		good + `,"outcome":"error"`:   Failed,
		leftUnheard + `,"wait_s":99`:  NotJudged,
	} {
		if got := Objectives(nil).Judge(decode(t, fields)); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}
