package record

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func mustParse(t *testing.T, values ...string) Objectives {
	t.Helper()
	objectives, err := ParseObjectives(values...)
	if err != nil {
		t.Fatal(err)
	}
	return objectives
}

func decode(t *testing.T, fields string) *Record {
	t.Helper()
	var r Record
	if err := json.Unmarshal([]byte("{"+fields+"}"), &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

func TestParseKeepsWhatWasGiven(t *testing.T) {
	got := mustParse(t, "first_output=2s", " gap=0.5s", "httproute/a:b=c/rule/0:first_output=30s", "model=llama3:8b*:gap=1s")
	if want := "[first_output=2s gap=500ms httproute/a:b=c/rule/0:first_output=30s model=llama3:8b*:gap=1s]"; fmt.Sprint(got) != want {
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
		"model=:gap=1s":  "name a route or a model",
		":gap=1s":        "name a route",
		"gap=1s,gap=2s":  "given twice",
		"a:gap=1s,a:gap": "[ROUTE:]LIMIT=DURATION",
	} {
		if _, err := ParseObjectives(strings.Split(values, ",")...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", values, err, want)
		}
	}
}

const (
	// A later field of the same name replaces one of these.
	good = `"dialect":"openai_chat","status":200,"outcome":"complete","output_frames":11,"first_output_s":1,` +
		`"inter_output_mean_s":0.1,"inter_output_max_s":0.2,"time_per_output_token_s":0.05,"last_output_s":2,"duration_s":2`
	left        = good + `,"outcome":"aborted","abort_cause":"client_left","time_per_output_token_s":null`
	leftUnheard = `"skipped":"no_response","abort_cause":"client_left"`
	leftSilent  = `"dialect":"openai_chat","status":200,"outcome":"aborted","abort_cause":"client_left"`
)

func expectJudged(t *testing.T, objectives Objectives, rows [][3]string) {
	t.Helper()
	for _, row := range rows {
		name, r, want := row[0], decode(t, row[1]), row[2]
		state, verdict := Judge(r, objectives)
		if got := strings.TrimSpace(string(state) + " " + verdict); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		if testing.AllocsPerRun(1, func() { Judge(r, objectives) }) > 0 {
			t.Errorf("%s: judging allocates", name)
		}
	}
}

func TestJudge(t *testing.T) {
	const whole = `"dialect":"openai_chat","status":200,"buffered":true,"outcome":"complete"`
	objectives := mustParse(t, "batch:first_output=30s", "first_output=2s", "gap=500ms", "time_per_output_token=100ms", "duration=1m")
	expectJudged(t, objectives, [][3]string{
		{"a good stream", good, "ok met"},
		{"exactly at the limit", good + `,"first_output_s":2`, "ok met"},
		{"late", good + `,"first_output_s":2.001`, "slow first_output"},
		{"late and halting", good + `,"first_output_s":3,"inter_output_max_s":1`, "slow first_output"},
		{"halting", good + `,"inter_output_max_s":1`, "slow gap"},
		{"silent before the finish", good + `,"duration_s":3.5,"stalls":1`, "slow gap"},
		{"slow tokens", good + `,"time_per_output_token_s":0.2`, "slow time_per_output_token"},
		{"no token count", good + `,"time_per_output_token_s":null`, "ok met"},
		{"one output", good + `,"output_frames":1,"inter_output_max_s":null,"inter_output_mean_s":null`, "ok met"},
		{"long", good + `,"last_output_s":61,"duration_s":61`, "slow duration"},
		{"a route's own limit", good + `,"route":"batch","first_output_s":20,"stalls":1,"stalls_before_output":1`, "ok met"},
		{"a route's other limits", good + `,"route":"batch","inter_output_max_s":1`, "slow gap"},
		{"malformed and late", good + `,"malformed":{"invalid_json":1},"first_output_s":3`, "damaged damaged"},
		{"a defect", good + `,"defects":{"tool_arguments":1}`, "damaged damaged"},
		{"only irregular", good + `,"malformed":{},"irregular":{"missing_done":1}`, "ok met"},
		{"truncated and malformed", good + `,"outcome":"truncated","malformed":{"unterminated":1}`, "failed failed"},
		{"an error, and then the client left", good + `,"outcome":"error","abort_cause":"client_left"`, "failed failed"},
		{"not SSE", good + `,"outcome":"not_sse"`, "failed failed"},
		{"reset", good + `,"outcome":"aborted","abort_cause":"upstream_reset"`, "failed failed"},
		{"cut for no known reason", good + `,"outcome":"aborted","abort_cause":"unknown"`, "unknown"},
		{"late, and cut for no known reason", good + `,"outcome":"aborted","abort_cause":"unknown","first_output_s":3`, "slow first_output"},
		{"503", `"skipped":"http_error","status":503`, "failed failed"},
		{"408", `"skipped":"http_error","status":408`, "failed failed"},
		{"429", `"skipped":"http_error","status":429`, "failed failed"},
		{"400", `"skipped":"http_error","status":400,"wait_s":9`, "rejected"},
		{"a filter's 403", `"skipped":"no_response","status":403,"abort_cause":"other"`, "rejected"},
		{"no response", `"skipped":"no_response","abort_cause":"upstream_reset"`, "failed failed"},
		{"no response and no cause", `"skipped":"no_response","wait_s":1`, "unknown"},
		{"a socket's bad message", `"status":101,"outcome":"error","close_code":1007`, "rejected"},
		{"a socket's internal error", `"status":101,"outcome":"error","close_code":1011`, "failed failed"},
		{"a turn with no start", `"transport":"websocket","outcome":"complete","frames":3,"output_frames":1`, "ok met"},

		{"left late, before headers", leftUnheard + `,"wait_s":8`, "gave_up first_output"},
		{"left soon, before headers", leftUnheard + `,"wait_s":1.9`, "left"},
		{"left while a whole answer was made", leftUnheard + `,"wait_s":30,"stream_requested":false`, "left"},
		{"left a long whole answer", leftUnheard + `,"wait_s":61,"stream_requested":false`, "gave_up duration"},
		{"left late, after headers", leftSilent + `,"final_silence_s":8`, "gave_up first_output"},
		{"left late, after a frame without output", leftSilent + `,"duration_s":1.5,"final_silence_s":1`, "gave_up first_output"},
		{"left soon, after headers", leftSilent + `,"final_silence_s":1.9`, "left"},
		{"left in full flow", left + `,"final_silence_s":0.01`, "left"},
		{"left in full flow, after a late start", left + `,"final_silence_s":0.01,"first_output_s":3`, "slow first_output"},
		{"left a stall", left + `,"final_silence_s":1`, "gave_up gap"},
		{"left a stall that had other frames", left + `,"duration_s":9,"final_silence_s":0.1`, "gave_up gap"},
		{"left a long answer", left + `,"last_output_s":61,"duration_s":61,"final_silence_s":0`, "slow duration"},
		{"left a garbled stream", left + `,"malformed":{"invalid_json":1},"final_silence_s":0`, "damaged damaged"},
		{"left a quiet feed", left + `,"dialect":"generic","final_silence_s":99`, "left"},

		{"a feed that breaks", good + `,"dialect":"generic","outcome":"aborted","abort_cause":"upstream_reset"`, "failed"},
		{"lost", `"skipped":"capacity","status":200`, "unknown"},
		{"excluded", `"skipped":"excluded"`, "unknown"},
		{"not a stream", `"skipped":"not_stream","status":200`, "ok"},
		{"a whole answer has no first output", whole + `,"duration_s":9`, "ok met"},
		{"a long whole answer", whole + `,"duration_s":61`, "slow duration"},
		{"not a model's", `"skipped":"http_error","status":503,"not_model":true`, "failed"},
		{"the backend's side", good + `,"side":"backend","first_output_s":3`, "slow"},
		{"late only by a pause", good + `,"first_output_s":3,"uncertain":["first_output_s"]`, "unknown"},
		{"not timed", good + `,"first_output_s":null`, "unknown"},
		{"a gap that a pause may hide", good + `,"uncertain":["inter_output_max_s"]`, "unknown"},
		{"a gap proven despite a pause", good + `,"inter_output_max_s":1,"uncertain":["inter_output_max_s"]`, "slow gap"},
		{"a pause that touched no limit", good + `,"uncertain":["headers_s"]`, "ok met"},
		{"a silence that was a pause", left + `,"final_silence_s":11,"uncertain":["final_silence_s"]`, "unknown"},
	})
}

func TestJudgeWithoutObjectives(t *testing.T) {
	expectJudged(t, nil, [][3]string{
		{"late", good + `,"first_output_s":99`, "ok"},
		{"stalled", good + `,"stalls":1`, "slow"},
		{"an error", good + `,"outcome":"error"`, "failed"},
		{"left soon", leftUnheard + `,"wait_s":9`, "left"},
		{"left soon, in a pause of the tap", leftUnheard + `,"wait_s":1,"uncertain":["wait_s"]`, "left"},
		{"left late", leftUnheard + `,"wait_s":11`, "gave_up"},
		{"left late, perhaps", leftUnheard + `,"wait_s":11,"uncertain":["wait_s"]`, "unknown"},
	})
}

func TestAStallIsSlowUnlessOneOfItsOwnLimitsCoversIt(t *testing.T) {
	const early, late = `,"stalls":1,"stalls_before_output":1`, `,"stalls":1`
	expectJudged(t, mustParse(t, "batch:first_output=30s", "voice:gap=1m"), [][3]string{
		{"another route's limit", good + `,"route":"chat"` + early, "slow stall"},
		{"before the output", good + `,"route":"batch"` + early, "ok met"},
		{"first_output covers nothing later", good + `,"route":"batch"` + late, "slow stall"},
		{"after the output", good + `,"route":"voice"` + late, "ok met"},
		{"gap covers nothing earlier", good + `,"route":"voice"` + early, "slow stall"},
		{"left with no limit", leftUnheard + `,"route":"chat","wait_s":11`, "gave_up stall"},
		{"left within its limit", leftUnheard + `,"route":"batch","wait_s":11`, "left"},
	})
}

func TestAModelsLimitOutranksARoutes(t *testing.T) {
	objectives := mustParse(t, "gap=1s", "chat:gap=2s", "model=*r1*:70b:gap=3s", "model=deepseek*:gap=4s", "model=a:gap=5s", "model=b*b:gap=6s")
	for fields, want := range map[string]string{
		`"model":"x"`:    "1s",
		`"route":"chat"`: "2s",
		`"route":"chat","model":"deepseek/r1-x:70b"`:   "3s",
		`"request_model":"deepseek-ai/v3","model":"a"`: "4s",
		`"model":"a"`:  "5s",
		`"model":"ab"`: "1s",
		`"model":"b"`:  "1s",
		`"model":"bb"`: "6s",
	} {
		if got := objectives.Max(decode(t, fields), LimitGap); got.String() != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestARecordThatWasStoredWithoutAStateGetsOne(t *testing.T) {
	const unstamped = `,"last_output_s":null`
	for fields, want := range map[string]State{
		good + `,"slo":"met"`:                                     OK,
		good + `,"slo":"first_output"`:                            Slow,
		good + `,"state":"slow"`:                                  Slow,
		left + `,"abort_cause":"unknown","slo":"failed"`:          Unknown,
		leftUnheard + `,"wait_s":3,"slo":"first_output"`:          GaveUp,
		left + `,"final_silence_s":1,"slo":"gap"`:                 GaveUp,
		left + `,"final_silence_s":0.1,"slo":"gap"`:               Slow,
		left + unstamped + `,"duration_s":13,"final_silence_s":0`: GaveUp,
		`"skipped":"not_stream","buffered":true`:                  OK,
		`"skipped":"not_stream","buffered":true,"finish":"error"`: Failed,
	} {
		var got []State
		for r := range Read(strings.NewReader(`{"version":1,` + fields + `}`)) {
			got = append(got, r.State)
		}
		if len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %v, want %s", fields, got, want)
		}
	}
}
