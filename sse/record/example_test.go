package record_test

import (
	"fmt"
	"strings"

	"github.com/ssetap/ssetap/sse/record"
)

func ExampleRead() {
	stored := strings.NewReader(`{"version":1,"request_id":"a","outcome":"complete","first_output_s":0.21}
{"version":1,"request_id":"b","outcome":"aborted","abort_cause":"upstream_reset"}
`)
	for r, err := range record.Read(stored) {
		switch {
		case err != nil:
			fmt.Println(err)
		case !r.Healthy():
			fmt.Println(r.RequestID, r.Outcome, r.AbortCause)
		}
	}
	// Output: b aborted upstream_reset
}
