package triage

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

func TestStateAndEnding(t *testing.T) {
	const left = `"outcome":"aborted","abort_cause":"client_left","output_frames":1,"first_output_s":1,"duration_s":1`
	for fields, want := range map[string]string{
		`"outcome":"complete"`:                                                                       "ok, complete",
		`"outcome":"complete","slo":"gap"`:                                                           "slow, missed gap",
		`"outcome":"complete","malformed":{"stray_line":1}`:                                          "damaged, damaged: stray_line",
		`"outcome":"complete","defects":{"sequence":1}`:                                              "damaged, damaged: sequence",
		`"outcome":"error","error_type":"overloaded"`:                                                "failed, error: overloaded",
		`"outcome":"truncated","dialect":"generic"`:                                                  "failed, truncated",
		`"skipped":"http_error","status":401`:                                                        "other, http_error 401",
		`"skipped":"http_error","status":500,"not_model":true`:                                       "other, http_error 500",
		`"skipped":"not_stream","status":200,"buffered":true`:                                        "ok, buffered",
		`"outcome":"complete","stalls":1`:                                                            "slow, stalled",
		`"outcome":"complete","stalls":1,"slo":"met"`:                                                "ok, complete",
		`"skipped":"capacity"`:                                                                       "other, capacity",
		left + `,"final_silence_s":0.1`:                                                              "left, aborted: client_left",
		left + `,"final_silence_s":11`:                                                               "gave_up, client_left in a stall",
		left + `,"final_silence_s":11,"slo":"gap"`:                                                   "slow, client_left, missed gap",
		left + `,"final_silence_s":11,"dialect":"generic"`:                                           "left, aborted: client_left",
		`"skipped":"no_response","abort_cause":"client_left","wait_s":8`:                             "gave_up, client_left before any output",
		`"skipped":"http_error","status":504,"error_source":"gateway","abort_cause":"route_timeout"`: "failed, http_error 504 from the gateway: route_timeout",
	} {
		var r record.Record
		if err := json.Unmarshal([]byte("{"+fields+"}"), &r); err != nil {
			t.Fatal(err)
		}
		judged := Assess(&r, nil)
		if got := fmt.Sprintf("%s, %s", judged.State, judged.Ending()); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}
