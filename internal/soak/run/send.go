package run

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/workload"
)

// retryPause follows a request that got no response, or a gateway that is down would be dialled in a tight loop.
const retryPause = 100 * time.Millisecond

// send makes the next request, and counts what came of it.
func (r *runner) send(ctx context.Context, warmup bool) {
	// Numbering the measured requests apart makes the seed alone decide their workload and their faults.
	var id, header, value string
	var choice workload.Choice
	if warmup {
		number := r.warmups.Add(1)
		id, choice = fmt.Sprint(r.idPrefix, "-warmup-", number), r.traffic.Choose(-number)
		header, value = "x-mock-fault", "none"
	} else {
		number := r.sequence.Add(1)
		id, choice = fmt.Sprint(r.idPrefix, "-", number), r.traffic.Choose(number-1)
		header, value = "x-mock-sequence", strconv.FormatInt(number, 10)
	}
	request, err := r.prepare(choice)
	if err != nil {
		r.note(fmt.Sprint("a request could not be made: ", err))
		r.drop()
		return
	}
	if r.ledger != nil {
		request = request.With(header, value)
		r.ledger.expect(id)
	}
	r.live.open.Add(1)
	result := r.client.Do(ctx, request, id)
	r.live.open.Add(-1)
	if result.Cause == load.Cancelled {
		return
	}
	r.count(id, result)
	if result.Outcome == refclient.NoResponse {
		r.refusal.Store(&result.Detail)
		load.Sleep(ctx, retryPause)
	}
}

func (r *runner) prepare(choice workload.Choice) (load.Request, error) {
	request, err := choice.To(r.GatewayURL)
	if err != nil {
		return request, err
	}
	length := choice.MaxTokens
	switch {
	case r.mockFrames > 0 && choice.Sized: // The mock takes no notice of max_tokens.
		request = request.With("x-mock-frames", strconv.Itoa(length))
	case r.mockFrames > 0:
		length = r.mockFrames
	case r.ledger != nil && (choice.Sized || choice.Tool): // The mock must not cut or pad this answer to --frames.
		request = request.With("x-mock-frames", "0")
	}
	request.HangUpAfter = int(math.Ceil(choice.LeaveAt * float64(length)))
	request.OnFrame = r.live.addFrame
	return request, nil
}

// drop counts a request that was due while the client had no room for it.
func (r *runner) drop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.failures.add("client_overload", 1)
	if len(r.objectives) > 0 {
		r.window.client.objective.add(string(slo.Failed), 1)
	}
}

func (r *runner) count(id string, result load.Result) {
	var verdict slo.Result
	if len(r.objectives) > 0 {
		verdict = judgeObjective(r.objectives, result)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.addResult(result)
	if verdict != slo.NotJudged {
		r.window.client.objective.add(string(verdict), 1)
	}
	if r.ledger != nil {
		r.ledger.fromClientLocked(id, result, verdict)
	} else {
		r.logLocked(&entry{RequestID: id, Phase: r.phase, Client: &result, SLO: verdict})
	}
}
