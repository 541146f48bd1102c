package summary

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

// Parts of records. A later field of the same name replaces an earlier one.
const (
	good    = `"outcome":"complete","output_frames":1,"first_output_s":0.1,"duration_s":0.1`
	left    = good + `,"outcome":"aborted","abort_cause":"client_left"`
	refused = `"skipped":"http_error","status":503`
)

func read(t *testing.T, parts ...string) *record.Record {
	t.Helper()
	for r, err := range record.Read(strings.NewReader(`{"version":1,` + strings.Join(parts, ",") + "}")) {
		if err != nil {
			t.Fatal(err)
		}
		return &r
	}
	return nil
}

func TestEndings(t *testing.T) {
	const socket = `"transport":"websocket","outcome":"error","close_code":1011`
	for fields, want := range map[string]string{
		good + `,"slo":"gap"`:                   "missed gap",
		good + `,"stalls":1`:                    "stalled",
		good + `,"malformed":{"stray_line":1}`:  "damaged: stray_line",
		good + `,"defects":{"sequence":1}`:      "damaged: sequence",
		`"outcome":"error","error_type":"busy"`: "error: busy",
		left + `,"final_silence_s":0.1`:         "aborted: client_left",
		left + `,"final_silence_s":11`:          "client_left in a stall",
		socket + `,"turn":2`:                    "error (socket closed with 1011)",
		socket:                                  "error between turns (socket closed with 1011)",

		`"skipped":"no_response","abort_cause":"client_left","wait_s":18`:   "client_left before any output",
		refused + `,"error_source":"gateway","abort_cause":"route_timeout"`: "http_error 503 from the gateway: route_timeout",
	} {
		expect(t, fields, Ending(read(t, fields)), want)
	}
}

func TestWhatAShareIsTakenOver(t *testing.T) {
	var tally, merged Tally
	for _, fields := range []string{
		good, left, refused, refused + `,"status":401`, `"skipped":"capacity"`, refused + `,"not_model":true`,
	} {
		tally.Add(read(t, fields))
	}
	merged.Merge(&tally)
	expect(t, "trouble, unknown and other", []Share{merged.Trouble(), merged.Unknown(), merged.Other.Trouble()}, "[33.3% 20% 100%]")
	merged.AddHanging(&record.Record{}, HangingWait, 30)
	expect(t, "with one that hangs", []any{merged.Trouble(), merged.Waits().Max()}, "[50% 30]")
}

func TestExamplesAreTheLatestThatHaveAnID(t *testing.T) {
	var tally Tally
	for second, id := range []string{"a", "b", "c", "d", "c", ""} {
		tally.Add(read(t, refused, fmt.Sprintf(`"request_id":%q,"started_at":"2026-03-01T12:00:0%dZ"`, id, second)))
	}
	expect(t, "ids", []any{tally.Examples(), tally.Endings()[0].Latest}, "[[c d b] c]")
}

func TestTheLastReplicaIsNotBlamedForEarlierAttempts(t *testing.T) {
	const late = good + `,"first_output_s":5.25,"duration_s":5.25,"state":"slow","slo":"first_output"`
	r := read(t, late, `"retry_wait_s":5`)
	last := LastAttempt(r, nil)
	expect(t, "its own time and state, and the user's", []any{*last.FirstOutput, last.State, *r.FirstOutput, r.State}, "[0.25 ok 5.25 slow]")
	expect(t, "late by itself", LastAttempt(read(t, late, `"retry_wait_s":0.01`), nil).State, record.Slow)
	strict, _ := record.ParseObjectives("first_output=100ms")
	expect(t, "by known limits", LastAttempt(r, strict).State, record.Slow)
}
