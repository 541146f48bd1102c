package soak

import (
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// talk opens 40 sockets for up to three turns each.
const talk = "run --rounds 1 --warmup 0s --quiet-gap 0s --concurrency 20 --requests 40 --turns 3" + brisk

func TestTurnsReconcile(t *testing.T) {
	const faults = " --fault close=0.1 --fault truncate=0.1 --fault reset=0.1 --fault error=0.1" +
		" --fault barge_in=0.1 --fault stall=0.1 --stall 300ms"
	for _, flags := range []string{
		"realtime", "realtime --compress", "responses-socket", "responses-socket --compress",
	} {
		t.Run(flags, func(t *testing.T) {
			r := soak(t, talk+faults+" --api "+flags).results(0)
			n, turns := r.Reconciliation.Injected, r.Reconciliation.Requests
			equal(t, "reconciled", r.Reconciliation.Exact, true)
			kinds := map[bool]int{true: 6, false: 5}[strings.HasPrefix(flags, "realtime")] // Only a voice can barge in.
			if turns <= 40 || len(n) != kinds {
				t.Errorf("%d turns, with the faults %v", turns, n)
			}
			outcomes := counts{"error": n["close"] + n["error"], "truncated": n["truncate"], "aborted": n["reset"]}
			outcomes["complete"] = turns - results.Sum(outcomes)
			equal(t, "outcomes", r.Overall.Outcomes, outcomes)
			equal(t, "successes", r.MeasuredRequests.Successful, outcomes["complete"])
		})
	}
}

func TestATurnThatNeverBeginsIsRecorded(t *testing.T) {
	r := soak(t, talk+" --api realtime,responses-socket --fault never_begins=0.2 --timeout 2s").results(0)
	waited := r.Reconciliation.Injected["never_begins"]
	if waited == 0 || !r.Reconciliation.Exact {
		t.Errorf("%+v", r.Reconciliation)
	}
	equal(t, "failures", r.Overall.Failures, counts{"timeout": waited})
}

func TestAFailingModelReconcilesOverSockets(t *testing.T) {
	r := soak(t, talk+" --api realtime,responses-socket --model big=3,small=1 --model-fault small=http_error").results(0)
	refused := r.Reconciliation.Injected["http_error"]
	if refused == 0 || !r.Reconciliation.Exact {
		t.Errorf("%+v", r.Reconciliation)
	}
	equal(t, "failures", r.Overall.Failures, counts{"http_503": refused})
}
