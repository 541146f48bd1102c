package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
)

const (
	settlePoll    = 100 * time.Millisecond
	settleIdle    = 3 * time.Second  // An idle tap that has not accounted for a request by then never will.
	settleTimeout = 15 * time.Second // Well past Envoy's close delay. A tap that others share may never be idle.
	retryPause    = 100 * time.Millisecond
)

var errEnvoyExited = errors.New("envoy exited")

// LoadOptions says what load to make. Without a GatewayURL, the run starts the Stack.
type LoadOptions struct {
	Options
	Stack     gateway.StackOptions
	Prompt    string
	MaxTokens int
	Header    http.Header
	Timeout   time.Duration // For one request.
}

type runner struct {
	*recorder
	ledger   *ledger // Nil for someone else's gateway.
	client   *load.Client
	request  load.Request
	idPrefix string
	sequence atomic.Int64 // Of the measured requests.
	warmups  atomic.Int64
	refusal  atomic.Pointer[string] // Why the latest request that got no response got none.
	cutShort bool
}

// Run makes the load and returns the summary that it wrote. It can return both a summary and an error.
func Run(ctx context.Context, o LoadOptions) (_ *results.Summary, err error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	recorder, err := newRecorder("run", o.Options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, recorder.folder.Close()) }()
	r := &runner{recorder: recorder, client: load.NewClient(o.Timeout, o.Reuse), idPrefix: "soak-" + strings.ToLower(rand.Text()[:6])}
	defer r.client.Close()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)

	var env map[string]string
	if o.GatewayURL == "" {
		r.ledger = newLedger(recorder, r.idPrefix, o.Stack.Mock.Upstream != "")
		o.Stack.Mock.OnRecord, o.Stack.OnRecord, o.Stack.OnTapExit, o.Stack.Log = r.ledger.fromMock, r.ledger.fromTap, r.note, o.Log
		own, err := gateway.StartStack(ctx, o.Stack)
		if err != nil {
			return nil, err
		}
		defer own.Stop()
		go func() {
			<-own.Envoy.Done()
			abandon(fmt.Errorf("%w with status %d", errEnvoyExited, own.Envoy.ExitCode()))
		}()
		r.GatewayURL, r.MetricsURL, r.PprofURL = own.Envoy.URL, own.MetricsURL, own.DebugURL
		env = describeStack(ctx, o.Stack, own)
	}
	ask := load.Ask{API: o.API, Model: o.Model, Prompt: o.Prompt, MaxTokens: o.MaxTokens, Stream: o.Streaming, Header: o.Header}
	if r.request, err = ask.To(r.GatewayURL); err != nil {
		return nil, err
	}
	if err := r.start(ctx, env); err != nil {
		return nil, err
	}
	_, _ = fmt.Fprintf(o.Log, "Soaking %s: %s. Results go to %s\n", redact(r.GatewayURL), r.summary.Describe(), o.OutDir)

	if err := r.playAll(ctx); err != nil {
		return nil, err
	}
	if cause := context.Cause(ctx); errors.Is(cause, errEnvoyExited) {
		r.note(cause.Error())
		err = cause
	}
	return r.save(ctx.Err() != nil, r.reconcile), err
}

func (r *runner) playAll(ctx context.Context) error {
	if r.WarmupDuration > 0 {
		w := r.play(ctx, 0, load.Shape{Concurrency: r.Concurrency, Rate: r.Rate, Duration: r.WarmupDuration})
		if why := r.refusal.Load(); why != nil && w.failures[load.CauseConnect] == results.Sum(w.client.outcomes) {
			return fmt.Errorf("cannot reach the gateway: %s", *why)
		}
		if w.mismatched > 0 {
			r.note(fmt.Sprintf("%d warm-up requests did not reconcile; requests.jsonl has them", w.mismatched))
		}
	}
	for number := 1; number <= r.Rounds && ctx.Err() == nil; number++ {
		r.save(true, r.reconcile)
		r.play(ctx, number, load.Shape{Concurrency: r.Concurrency, Rate: r.Rate, Requests: r.Requests, Duration: r.RoundDuration})
	}
	return nil
}

// play runs one round and its quiet gap.
func (r *runner) play(ctx context.Context, number int, shape load.Shape) *window {
	r.beginRound(ctx, number)
	stop := r.sampling(ctx)
	shape.Drive(ctx, func() { r.send(ctx, number == 0) }, r.drop)
	r.endLoad(ctx)
	quietSince := time.Now()
	stop()

	if r.cutShort = !r.settle(ctx); r.cutShort {
		r.note("interrupted: the requests that were still open count for the tap only, and are not reconciled")
	}
	if r.ledger != nil {
		r.ledger.closeRound(r.cutShort)
	}
	if number > 0 {
		stop = r.sampling(ctx)
		load.Sleep(ctx, r.QuietGap-time.Since(quietSince))
		stop()
	}
	if s, ok := r.sample(ctx); ok && s.Active+s.Waiting == 0 {
		r.round.GoroutinesIdle = s.Goroutines
	}
	return r.endRound()
}

func (r *runner) send(ctx context.Context, warmup bool) {
	// Numbering the measured requests apart makes the seed alone decide their faults.
	var id, header, value string
	if warmup {
		id, header, value = fmt.Sprint(r.idPrefix, "-warmup-", r.warmups.Add(1)), "x-mock-fault", "none"
	} else {
		value = strconv.FormatInt(r.sequence.Add(1), 10)
		id, header = r.idPrefix+"-"+value, "x-mock-sequence"
	}
	request := r.request
	if r.ledger != nil {
		request = request.With(header, value)
		r.ledger.expect(id)
	}
	result := r.client.Do(ctx, request, id)
	if result.Cause == load.Cancelled {
		return
	}
	r.count(id, result)
	if result.Outcome == refclient.NoResponse {
		r.refusal.Store(&result.Detail)
		load.Sleep(ctx, retryPause) // Or a gateway that is down would be dialled in a tight loop.
	}
}

// drop counts a request that was due while the client had no room for it.
func (r *runner) drop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.failures.add("client_overload", 1)
}

func (r *runner) count(id string, result load.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.addResult(result)
	if r.ledger != nil {
		r.ledger.fromClientLocked(id, result)
	} else {
		r.logLocked(&entry{RequestID: id, Phase: r.phase, Client: &result})
	}
}

// settle waits until the tap has accounted for every request, or never will. It returns false if interrupted.
func (r *runner) settle(ctx context.Context) bool {
	began := time.Now()
	for busy, sampled := began, began; ctx.Err() == nil; load.Sleep(ctx, settlePoll) {
		var s results.Sample
		var ok bool
		if time.Since(sampled) >= r.SampleInterval {
			s, ok = r.sample(ctx)
			sampled = time.Now()
		} else {
			s, ok = r.peek(ctx)
		}
		idle := ok && s.Active+s.Waiting == 0
		if !idle {
			busy = time.Now()
		}
		if idle && r.accountedFor() || time.Since(busy) > settleIdle || time.Since(began) > settleTimeout {
			return true
		}
	}
	return false
}

func (r *runner) accountedFor() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return results.Sum(r.window.tap.outcomes) >= results.Sum(r.window.client.outcomes) && (r.ledger == nil || len(r.ledger.open) == 0)
}

func (r *runner) reconcile(w *window) *results.Reconciliation {
	return reconcile(w, r.ledger != nil, r.cutShort)
}
