package run

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/workload"
	"github.com/ssetap/ssetap/sse/record"
)

// retryPause follows a request that got no response, or a gateway that is down would be dialled in a tight loop.
const retryPause = 100 * time.Millisecond

// order is one request to make.
type order struct {
	workload.Choice
	// number counts the measured requests from 1, and those of the warm-up from -1 down. Numbering them apart makes
	// the seed alone decide the workload and the faults of the measured ones.
	number int64
	due    time.Time // Only a replay has one.
}

// nextOrder takes the workload's next request.
func (r *runner) nextOrder(warmup bool) order {
	if warmup {
		number := -r.warmups.Add(1)
		return order{Choice: r.traffic.Choose(number), number: number}
	}
	number := r.sequence.Add(1)
	return order{Choice: r.traffic.Choose(number - 1), number: number}
}

// send makes a request, or holds a conversation in a socket, and counts what came of it.
func (r *runner) send(ctx context.Context, o order) {
	id := fmt.Sprint(r.idPrefix, "-", o.number)
	if o.number < 0 {
		id = fmt.Sprint(r.idPrefix, "-warmup-", -o.number)
	}
	request, err := r.prepare(o)
	if err != nil {
		r.note(fmt.Sprint("a request could not be made: ", err))
		r.drop(o.Model)
		return
	}
	if !o.due.IsZero() {
		r.countLag(time.Since(o.due))
	}
	var last load.Result
	r.live.open.Add(1)
	r.client.Converse(ctx, request, id, func(result load.Result) {
		last = result
		if result.Cause != load.Cancelled {
			r.count(id, o.Ask, result)
		}
	})
	r.live.open.Add(-1)
	if last.Outcome == refclient.NoResponse && last.Cause != load.HungUp && last.Cause != load.Cancelled {
		r.refusal.Store(&last.Detail)
		load.Sleep(ctx, retryPause)
	}
}

func (r *runner) prepare(o order) (load.Request, error) {
	request, err := o.To(r.GatewayURL)
	if err != nil {
		return request, err
	}
	if r.ledger != nil {
		request = r.instructMock(request, o)
	}
	length := o.MaxTokens
	if r.mockFrames > 0 && !o.Sized {
		length = r.mockFrames
	}
	request.HangUpAfter = int(math.Ceil(o.LeaveAt * float64(length)))
	request.LeaveAfter = o.LeaveAfter
	request.Turns, request.Compress = r.Workload.Turns, r.Workload.Compress
	request.OnFrame = r.live.addFrame
	return request, nil
}

// instructMock adds the headers that tell the built-in mock what the body of a request does not.
func (r *runner) instructMock(request load.Request, o order) load.Request {
	switch {
	case r.mockFrames > 0 && o.Sized: // The mock takes no notice of max_tokens.
		request = request.With("x-mock-frames", strconv.Itoa(o.MaxTokens))
	case r.mockFrames == 0 && (o.Sized || o.Tool): // As a relay, it must not cut or pad this answer to --frames.
		request = request.With("x-mock-frames", "0")
	}
	if o.number < 0 {
		return request.With("x-mock-fault", "none")
	}
	return request.With("x-mock-sequence", strconv.FormatInt(o.number, 10))
}

// drop counts a request that was due while the client had no room for it.
func (r *runner) drop(model string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.failures.add("client_overload", 1)
	r.window.client.models.Of(model).Failed++
	if len(r.objectives) > 0 {
		r.window.client.objective.add(record.VerdictFailed, 1)
	}
}

func (r *runner) count(id string, ask load.Ask, result load.Result) {
	seen := &clientsStory{Result: result, Model: ask.Model, Streamed: ask.Stream}
	seen.GaveUp = gaveUp(r.objectives, seen)
	verdict := judgeObjective(r.objectives, seen)
	if silence, isGap := seen.finalGap(); isGap {
		r.live.addFrame(false, silence)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.addResult(seen)
	if verdict != "" {
		r.window.client.objective.add(verdict, 1)
	}
	if r.ledger != nil {
		r.ledger.fromClientLocked(id, seen, verdict)
	} else {
		r.logLocked(&entry{RequestID: id, Turn: result.Turn, Phase: r.phase, Client: seen, SLO: verdict})
	}
}
