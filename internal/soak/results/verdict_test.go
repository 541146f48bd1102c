package results

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheVerdictHidesNothing(t *testing.T) {
	began := time.Unix(0, 0)
	passed := []Verdict{{Gate: "malformed <= 0", Passed: true}}
	step := func(load float64, held bool) Round {
		return Round{Step: &Step{Load: load, Held: held, Gates: []Verdict{{Passed: held}}}}
	}
	ramp := func(rounds ...Round) func(*Summary) {
		return func(s *Summary) {
			s.Gates, s.Plan.Ramp.Over, s.Rounds, s.Ramp = passed, OverConcurrency, rounds, NewRamp(rounds)
		}
	}
	for want, change := range map[string]func(*Summary){
		"good: Passed":                 func(s *Summary) { s.Gates = passed },
		": Finished, with no gate set": func(*Summary) {},
		"bad: Finished, with no gate set. All 500 requests failed (http_503 500)": func(s *Summary) {
			s.MeasuredRequests, s.Overall.Failures = Requests{Total: 500}, map[string]int{"http_503": 500}
		},
		"warning: Passed. 50 of 500 requests failed":                               func(s *Summary) { s.Gates, s.MeasuredRequests = passed, Requests{450, 500, 0.9} },
		"warning: Finished, with no gate set. 400 of 500 answers came all at once": func(s *Summary) { s.Overall.Bursts = new(400) },
		"warning: Passed. 100 of 600 requests had no response yet when the watch ended": func(s *Summary) {
			s.Gates, s.Overall.TotalRequests, s.Overall.TapCoverage.Waiting = passed, 500, 100
		},
		"warning: Finished, with no gate set. 50 of 500 requests failed. 200 of 700 requests are unknown to ssetap": func(s *Summary) {
			s.MeasuredRequests, s.Overall.TotalRequests = Requests{450, 500, 0.9}, 500
			s.Overall.TapCoverage = Coverage{Missed: 200, Unknown: 200}
		},
		"warning: Passed. 5 of 5 requests for the model small failed": func(s *Summary) {
			s.Gates, s.Overall.Models = passed, map[string]Model{"big": {Successful: 494}, "small": {Failed: 5}, "rare": {Failed: 1}}
		},
		"warning: Passed. The client fell behind the schedule: it sent 40 of 500 requests late, by up to 2.00 s": func(s *Summary) {
			s.Gates, s.Replay = passed, &Replay{Late: 40, Lag: &Figure{Count: 500, Max: new(2.0)}}
		},
		"warning: Passed. 100 of 600 recorded requests could not be replayed": func(s *Summary) {
			s.Gates, s.Replay = passed, &Replay{Planned: 500, LeftOut: 100}
		},
		"warning: Finished, with no gate set. No request was measured. ssetap counted answers, but no model request: " +
			"it saw only other traffic, or is older than this ssesoak": func(s *Summary) {
			s.MeasuredRequests, s.Overall.Outcomes = Requests{}, map[string]int{"complete": 20}
		},
		"warning: Passed. Only 20% of the requests met the SLO": func(s *Summary) {
			s.Gates, s.Overall.SLO = passed, map[string]int{"met": 100, "gap": 400}
		},
		"warning: Interrupted after 8s of the planned 3m0s (4%). The gates held on that much": func(s *Summary) {
			s.Gates, s.Interrupted, s.Plan = passed, true, Plan{Rounds: 3, RoundDuration: time.Minute}
			s.Rounds = []Round{{StartedAt: began, FinishedAt: began.Add(8 * time.Second)}}
		},
		"warning: Interrupted after 500 of 6000 planned requests. No gate was set": func(s *Summary) {
			s.Interrupted, s.Plan = true, Plan{Rounds: 3, Requests: 2000}
		},
		"good: Passed. The objective held up to concurrency 2, and not at 3":                                                       ramp(step(1, true), step(2, true), step(3, false), step(4, false)),
		"good: Passed. The objective holds up to at least concurrency 2, the highest load that was tried; it was also missed at 1": ramp(step(1, false), step(2, true)),
	} {
		s := &Summary{Passed: true, MeasuredRequests: Requests{500, 500, 1}}
		change(s)
		if got := s.Tone() + ": " + s.Verdict(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBypassIsSuspectedOnlyIfRequestsAreMissing(t *testing.T) {
	r := &Reconciliation{Requests: 10}
	for counted, want := range map[int]string{7: "may bypass", 8: "counted every request", 9: "Other traffic"} {
		m := Measures{Failures: map[string]int{"connect": 2}}
		m.Outcomes = map[string]int{"aborted": counted}
		if got := r.totalTable(m).Remark; !strings.Contains(got, want) {
			t.Errorf("%d counted: %s", counted, got)
		}
	}
}

func TestTheGoroutinesBehindTheGrowthAreShown(t *testing.T) {
	s := Summary{Rounds: []Round{
		{Resources: Resources{Samples: 1, SteadyRSS: 1, GoroutinesSteady: 30, GoroutinesIdle: 21}},
		{Resources: Resources{Samples: 1, SteadyRSS: 1, GoroutinesSteady: 33, GoroutinesIdle: 21}},
	}}
	table := s.memoryTable(Tap)
	got := fmt.Sprint(table.Head[4:], table.Rows[1].Cells[4:])
	if got != "[Goroutines under load Goroutines at rest] [33 21]" || !strings.Contains(table.Remark, "goroutines at rest +0") {
		t.Errorf("%s %s", got, table.Remark)
	}
}

func TestStepsOfARamp(t *testing.T) {
	for text, want := range map[string]string{
		"rate=0.1:0.5:0.1":       "[0.1 0.2 0.3 0.4 0.5]",
		"concurrency=1,2,4:13:4": "[1 2 4 8 12]",
	} {
		if got, err := ParseSteps(text); err != nil || fmt.Sprint(got.Loads) != want {
			t.Errorf("%s: got %v and %v", text, got, err)
		}
	}
}
