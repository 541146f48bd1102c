package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/replay"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/workload"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	settlePoll    = 100 * time.Millisecond
	settleIdle    = 3 * time.Second  // An idle tap that has not accounted for a request by then never will.
	settleTimeout = 15 * time.Second // Well past Envoy's close delay. A tap that others share may never be idle.
)

var errEnvoyExited = errors.New("envoy exited")

// LoadOptions says what load to make. Without a GatewayURL, the run starts the Stack.
type LoadOptions struct {
	Options
	Stack          gateway.StackOptions
	Traffic        workload.Workload
	Schedule       *replay.Schedule // If set, the one round plays it, and Traffic gives only what all requests share.
	Timeout        time.Duration    // For one request.
	IgnoredDefects []string
}

type runner struct {
	*recorder
	traffic    workload.Workload
	schedule   *replay.Schedule // Nil unless it is a replay.
	objectives record.Objectives
	client     *load.Client
	ledger     *ledger // Nil for someone else's gateway.
	mockFrames int     // The length of the built-in mock's answers, or 0 if a real server decides it.
	idPrefix   string
	sequence   atomic.Int64 // Of the measured requests.
	warmups    atomic.Int64
	refusal    atomic.Pointer[string] // Why the latest request that got no response got none.
	cutShort   bool
}

// Run makes the load and returns the summary that it wrote. It can return both a summary and an error.
func Run(ctx context.Context, o LoadOptions) (_ *results.Summary, err error) {
	r, err := newRunner(o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.folder.Close()) }()
	defer r.client.Close()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)

	var env map[string]string
	if o.GatewayURL == "" {
		stack, err := r.startStack(ctx, o)
		if err != nil {
			return nil, err
		}
		defer stack.Stop()
		go func() {
			<-stack.Envoy.Done()
			abandon(fmt.Errorf("%w with status %d", errEnvoyExited, stack.Envoy.ExitCode()))
		}()
		env = describeStack(ctx, o.Stack, stack)
	}
	if err := r.start(ctx, env); err != nil {
		return nil, err
	}
	_, _ = fmt.Fprintf(o.Log, "Soaking %s: %s. Results go to %s\n",
		redact(r.GatewayURL), r.summary.Describe(), o.OutDir)

	if err := r.playAll(ctx); err != nil {
		return nil, err
	}
	if r.mockFrames == 0 && r.schedule == nil && r.traffic.Repeats(int(r.sequence.Load()+r.warmups.Load())) {
		r.note("prompts were repeated, so a server may have had them in its cache; --input-tokens prevents that")
	}
	if cause := context.Cause(ctx); errors.Is(cause, errEnvoyExited) {
		r.note(cause.Error())
		err = cause
	}
	return r.save(ctx.Err() != nil, r.reconcile()), err
}

func newRunner(o LoadOptions) (*runner, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	objectives, err := o.objectives()
	if err != nil {
		return nil, err
	}
	o.asksForSound = slices.ContainsFunc(o.apis(), workload.HasSound)
	recorder, err := newRecorder("run", o.Options)
	if err != nil {
		return nil, err
	}
	if o.Schedule != nil {
		recorder.beginReplay(o.Schedule)
	}
	client := load.NewClient(o.Timeout, o.Reuse)
	client.IgnoredDefects = o.IgnoredDefects
	recorder.ignoredDefects = o.IgnoredDefects
	return &runner{
		recorder: recorder, traffic: o.Traffic, schedule: o.Schedule, objectives: objectives, client: client,
		idPrefix: "soak-" + strings.ToLower(rand.Text()[:6]),
	}, nil
}

// startStack starts the built-in gateway, with a ledger that takes its records.
func (r *runner) startStack(ctx context.Context, o LoadOptions) (*gateway.Stack, error) {
	r.ledger = newLedger(r.recorder, r.idPrefix, rig{
		relayed: o.Stack.Mock.Upstream != "", readsRequests: o.Stack.EnvoyConfig == "observing",
	})
	if !r.ledger.relayed {
		r.mockFrames = max(o.Stack.Mock.Frames, 1)
	}
	options := o.Stack
	options.Mock.OnRecord, options.OnRecord = r.ledger.fromMock, r.ledger.fromTap
	options.OnTapExit, options.Log = r.note, r.Log
	for _, kind := range o.IgnoredDefects {
		options.TapFlags = append(options.TapFlags, "--ignore-defect="+kind)
	}
	stack, err := gateway.StartStack(ctx, options)
	if err != nil {
		return nil, err
	}
	r.ledger.deadReplica = stack.DeadReplica
	r.GatewayURL, r.MetricsURL, r.PprofURL = stack.Envoy.URL, stack.MetricsURL, stack.DebugURL
	return stack, nil
}

func (r *runner) playAll(ctx context.Context) error {
	if r.WarmupDuration > 0 {
		w := r.play(ctx, 0)
		if why := r.refusal.Load(); why != nil && w.failures[load.CauseConnect] == results.Sum(w.client.outcomes) {
			return fmt.Errorf("cannot reach the gateway: %s", *why)
		}
		if w.mismatched > 0 {
			r.note(fmt.Sprintf("%d warm-up requests did not reconcile; requests.jsonl has them", w.mismatched))
		}
	}
	for number := 1; number <= r.Rounds && ctx.Err() == nil && !r.pastCapacity(); number++ {
		r.save(true, r.reconcile())
		r.play(ctx, number)
	}
	return nil
}

// shape returns the load of a round, or of the warm-up for 0.
func (r *runner) shape(number int) load.Shape {
	plan := r.at(number)
	shape := load.Shape{
		Concurrency: plan.Concurrency, Rate: plan.Rate, Poisson: plan.Poisson, Seed: r.traffic.Seed + uint64(number),
		Requests: plan.Requests, Duration: plan.RoundDuration,
	}
	if number == 0 {
		shape.Requests, shape.Duration = 0, plan.WarmupDuration
	}
	return shape
}

// play runs one round and its quiet gap.
func (r *runner) play(ctx context.Context, number int) *window {
	shape := r.shape(number)
	r.beginRound(ctx, number, shape.Concurrency)
	stop := r.sampling(ctx)
	if r.schedule != nil {
		r.replay(ctx)
	} else {
		shape.Drive(ctx,
			func() { r.send(ctx, r.nextOrder(number == 0)) },
			func() { r.drop(r.nextOrder(number == 0).Model) })
	}
	loadWasCut := ctx.Err() != nil
	r.endLoad(ctx)
	quietSince := time.Now()
	stop()

	r.cutShort = r.tap != nil && !r.settle(ctx)
	if r.cutShort {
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
	r.countAtRest(ctx)
	return r.endRound(loadWasCut)
}

// settle waits until the tap has accounted for every request, or never will. It returns false if interrupted.
func (r *runner) settle(ctx context.Context) bool {
	began := time.Now()
	for busy, sampled := began, began; ctx.Err() == nil; load.Sleep(ctx, settlePoll) {
		var s results.Sample
		var ok bool
		if time.Since(sampled) >= r.SampleInterval {
			s, ok = r.sample(ctx, r.tap)
			sampled = time.Now()
			if r.gateway != nil {
				r.sample(ctx, r.gateway)
			}
		} else {
			s, ok = r.peek(ctx)
		}
		idle := ok && tapsOpenRequests(s) == 0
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
	counted := results.Sum(r.window.tap.states) >= results.Sum(r.window.client.outcomes)
	return counted && (r.ledger == nil || len(r.ledger.open) == 0)
}

// reconcile returns nil if there is no tap to reconcile with.
func (r *runner) reconcile() *results.Reconciliation {
	if r.tap == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return reconcile(r.overall, r.ledger != nil, r.cutShort)
}
