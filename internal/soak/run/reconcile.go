package run

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/sse/record"
)

// compare lists where the stories of one request differ. Of a real backend's events the client knows less
// than the tap, so it has no say on which carry output, nor on tokens.
func (e *entry) compare(relayed bool) (differences []string) {
	// A client that gives up does so while bytes are on their way, so each party may see another ending.
	if e.Client.Cause == load.CauseTimeout && e.Tap != nil {
		return nil
	}
	if e.Client.Cause == load.HungUp && e.Tap != nil && e.Mock != nil {
		return e.compareHangUp()
	}
	type story struct {
		party string
		refclient.Account
	}
	var stories []story
	if e.Mock == nil {
		differences = append(differences, "the mock has no record")
	} else {
		stories = append(stories, story{"mock", e.Mock.Account})
		if want := e.Mock.Fault.Outcome(); want != "" && want != e.Mock.Outcome {
			differences = append(differences, fmt.Sprintf("the fault should end as %s, not %s", want, e.Mock.Outcome))
		}
	}
	stories = append(stories, story{"client", e.Client.Account})
	if e.Tap != nil {
		stories = append(stories, story{"ssetap", accountOf(*e.Tap)})
	} else if e.Client.Outcome != refclient.NotStream {
		differences = append(differences, "ssetap has no record")
	}

	field := func(name string, value func(refclient.Account) any) {
		told := make([]string, len(stories))
		agree := true
		for i, s := range stories {
			told[i] = fmt.Sprint(s.party, " ", value(s.Account))
			agree = agree && value(s.Account) == value(stories[0].Account)
		}
		if !agree {
			differences = append(differences, name+": "+strings.Join(told, ", "))
		}
	}
	field("outcome", func(a refclient.Account) any { return a.Outcome })
	// A reset discards bytes in flight, and raw audio has no frames but its chunks, which differ at each hop.
	if e.Client.Outcome == refclient.Aborted || e.Client.RawAudio {
		return differences
	}
	field("frames", func(a refclient.Account) any { return a.Frames })
	field("malformed", func(a refclient.Account) any { return results.List(a.Malformed) })
	field("defects", func(a refclient.Account) any { return results.List(a.Defects) })
	if !relayed {
		field("output frames", func(a refclient.Account) any { return a.OutputFrames })
		field("input tokens", func(a refclient.Account) any { return a.InputTokens })
		field("output tokens", func(a refclient.Account) any { return a.OutputTokens })
	}
	return differences
}

// compareHangUp checks what must hold although frames were on their way when the client left: each party saw at
// least as many as the next one downstream, and the tap does not blame the backend.
func (e *entry) compareHangUp() (differences []string) {
	if tapped := int(e.Tap.Frames); tapped < e.Client.Frames || tapped > e.Mock.Frames {
		differences = append(differences,
			fmt.Sprintf("frames before the hang-up: mock %d, client %d, ssetap %d",
				e.Mock.Frames, e.Client.Frames, tapped))
	}
	// An Envoy without ssetap's access log leaves the cause unknown.
	left := e.Tap.AbortCause == record.ClientLeft || e.Tap.AbortCause == record.UnknownCause
	ownEnding := e.Mock.Outcome != refclient.Aborted || e.Mock.Fault == mock.Reset
	endedFirst := ownEnding && string(e.Tap.Outcome) == e.Mock.Outcome
	if !left && !endedFirst {
		saw := strings.TrimSpace(fmt.Sprint(e.Tap.Outcome, " ", e.Tap.AbortCause))
		differences = append(differences, "the client hung up, but ssetap saw "+saw)
	}
	return differences
}

// reconcile adds the totals to the joined requests. With its own stack, the tap's metrics must equal its
// records, which the join has held against the others; otherwise they can only be set beside the client's.
func reconcile(w *window, own, cutShort bool) *results.Reconciliation {
	r := &results.Reconciliation{
		Binding: own, Exact: w.mismatched == 0, Requests: results.Sum(w.client.outcomes), Mismatched: w.mismatched,
		Injected: w.injected, Totals: []results.Total{}, Differences: w.differences,
		TapError: w.tapError.figures(results.FromRecords, false),
	}
	if own {
		r.Requests, r.TimedOut = w.joined, w.failures[load.CauseTimeout]
	}
	add := func(name string, recorded bool, count func(*view) int) {
		t := results.Total{Name: name, Client: count(w.client), Metrics: count(w.tap.view)}
		against := t.Client
		if own {
			t.Mock = new(count(w.mock))
		}
		if own && recorded {
			against = count(w.records)
			t.Records = &against
		}
		t.Differs = t.Metrics != against && !cutShort
		r.Totals, r.Exact = append(r.Totals, t), r.Exact && !t.Differs
	}
	all := newView()
	for _, v := range []*view{w.mock, w.client, w.records, w.tap.view} {
		all.outcomes.merge(v.outcomes)
		all.malformed.merge(v.malformed)
		all.defects.merge(v.defects)
	}
	for _, outcome := range slices.Sorted(maps.Keys(all.outcomes)) {
		add(outcome, outcome != refclient.NotStream, func(v *view) int { return v.outcomes[outcome] })
	}
	add("frames", true, func(v *view) int { return v.frames })
	add("output tokens", true, func(v *view) int { return v.outputTokens })
	for _, reason := range slices.Sorted(maps.Keys(all.malformed)) {
		add("malformed: "+reason, true, func(v *view) int { return v.malformed[reason] })
	}
	for _, kind := range slices.Sorted(maps.Keys(all.defects)) {
		add("defect: "+kind, true, func(v *view) int { return v.defects[kind] })
	}
	return r
}
