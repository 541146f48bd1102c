package stored

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

func TestEachRequestComesOnceWithItsCauseAndState(t *testing.T) {
	t.Chdir(t.TempDir())
	const records = `{"version":1,"request_id":"a","outcome":"complete"}
{"version":1,"request_id":"b","outcome":"aborted","abort_cause":"unknown","log_key":"1","slo":"failed"}
{"version":1,"request_id":"c","outcome":"aborted","abort_cause":"unknown","log_key":"2","slo":"failed"}
`
	const causes = `{"version":1,"kind":"cause","log_key":"1","abort_cause":"client_left"}
{"version":1,"kind":"cause","log_key":"2","abort_cause":"upstream_reset"}
`
	if err := os.WriteFile("records.jsonl", []byte(records), 0o600); err != nil {
		t.Fatal(err)
	}
	sources, err := Files([]string{"records.jsonl", "-", "./records.jsonl", "-"}, strings.NewReader(causes))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	input, err := Read(t.Context(), sources, nil, func(r *record.Record) {
		got = append(got, fmt.Sprintf("%s %s %q", r.RequestID, r.State, r.SLO))
	})
	want := []string{`a ok ""`, `b left ""`, `c failed "failed"`}
	if err != nil || !slices.Equal(got, want) || input.Records != 3 || input.CausesJoined != 2 {
		t.Errorf("got %v, %+v and %v, want %v", got, input, err, want)
	}
}
