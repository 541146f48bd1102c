package run

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/sse/record"
)

// rig is how the built-in gateway is set up, as far as that decides what the records must say.
type rig struct {
	relayed       bool   // The mock forwards a real backend.
	readsRequests bool   // Envoy is known to send the tap each request's body.
	deadReplica   string // If set, the address at which the first attempt of every request fails.
}

// compare lists where the stories of one request differ.
func (e *entry) compare(rig rig) []string {
	switch {
	case e.Client == nil && e.Tap != nil:
		return []string{"ssetap wrote a second record, a late one, or one of a turn that the client never had"}
	case e.Client == nil:
		return []string{"the mock wrote a second record, a late one, or one of a turn that the client never had"}
	case e.Tap == nil && e.Mock == nil && e.Client.Cause == load.HungUp && e.Client.Status == 0:
		return nil // The client left before its request had reached the gateway.
	case e.Tap == nil:
		return append(e.compareAccounts(rig), "ssetap has no record")
	}
	differences := slices.Concat(e.compareRequest(rig), e.compareAttempts(rig))
	switch e.Client.Cause {
	case load.CauseTimeout: // Bytes may be on their way when a client stops waiting, so the endings can differ.
		return differences
	case load.HungUp:
		return append(differences, e.compareHangUp()...)
	}
	return slices.Concat(differences, e.compareAccounts(rig), e.compareState())
}

// compareRequest checks what the tap read of the request, if Envoy sent it that.
func (e *entry) compareRequest(rig rig) (differences []string) {
	mustHaveRead := rig.readsRequests && e.Mock != nil && e.Mock.Model != ""
	if e.Tap.RequestModel == "" && !mustHaveRead {
		return nil
	}
	// The tap leaves out the part of a Bedrock ARN that holds the account.
	isEndOfARN := strings.HasPrefix(e.Client.Model, "arn:") && e.Tap.RequestModel == path.Base(e.Client.Model)
	if e.Tap.RequestModel != e.Client.Model && !isEndOfARN {
		differences = append(differences,
			fmt.Sprintf("request_model: client %q, ssetap %q", e.Client.Model, e.Tap.RequestModel))
	}
	if read := e.Tap.StreamRequested; read != nil && *read != e.Client.Streamed {
		differences = append(differences,
			fmt.Sprintf("stream_requested: client %t, ssetap %t", e.Client.Streamed, *read))
	}
	return differences
}

// compareAttempts checks that a request which got past the dead replica was tried twice, and that the first attempt
// is charged to that replica. A socket's retry is in whichever turn ends first once Envoy has logged it.
func (e *entry) compareAttempts(rig rig) []string {
	if rig.deadReplica == "" || e.Mock == nil || e.Turn > 0 || e.Tap.State == record.Unknown {
		return nil
	}
	var failedAt []string
	for _, attempt := range e.Tap.FailedAttempts {
		failedAt = append(failedAt, attempt.Upstream)
	}
	if e.Tap.Attempts == 2 && slices.Equal(failedAt, []string{rig.deadReplica}) {
		return nil
	}
	return []string{fmt.Sprintf("attempts: 2, the first at %s; ssetap has %d, with failures at %v",
		rig.deadReplica, max(e.Tap.Attempts, 1), failedAt)}
}

// compareState holds the tap's state against the client's own judgement. Unknown contradicts neither.
func (e *entry) compareState() []string {
	state := e.Tap.State
	if state == record.Unknown || results.IsFailure(state) == (e.Client.Cause != "") {
		return nil
	}
	if e.Client.Cause == "" {
		return []string{fmt.Sprint("the client was served, but ssetap's state is ", state)}
	}
	return []string{fmt.Sprintf("the client failed with %s, but ssetap's state is %s", e.Client.Cause, state)}
}

// compareAccounts holds the outcomes and the counts against each other. Of a real backend's events the client knows
// less than the tap, so it has no say on which carry output, nor on tokens.
func (e *entry) compareAccounts(rig rig) (differences []string) {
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
	if !rig.relayed {
		field("output frames", func(a refclient.Account) any { return a.OutputFrames })
		field("input tokens", func(a refclient.Account) any { return a.InputTokens })
		field("output tokens", func(a refclient.Account) any { return a.OutputTokens })
	}
	return differences
}

// compareHangUp checks what must hold although frames were on their way when the client left: each party saw at
// least as many as the next one downstream, and the tap does not blame the backend.
func (e *entry) compareHangUp() (differences []string) {
	var sent mock.Record // It has none if the client left before the gateway had passed the request on.
	if e.Mock != nil {
		sent = *e.Mock
	}
	if tapped := int(e.Tap.Frames); tapped < e.Client.Frames || tapped > sent.Frames {
		differences = append(differences, fmt.Sprintf("frames before the hang-up: mock %d, client %d, ssetap %d",
			sent.Frames, e.Client.Frames, tapped))
	}
	// An Envoy without ssetap's access log leaves the cause unknown.
	left := e.Tap.AbortCause == record.ClientLeft || e.Tap.AbortCause == record.UnknownCause
	ownEnding := sent.Outcome != refclient.Aborted || sent.Fault == mock.Reset
	endedFirst := ownEnding && string(e.Tap.Outcome) == sent.Outcome
	if !left && !endedFirst {
		saw := strings.TrimSpace(fmt.Sprint(e.Tap.Outcome, " ", e.Tap.AbortCause))
		differences = append(differences, "the client hung up, but ssetap saw "+saw)
	}
	return differences
}
