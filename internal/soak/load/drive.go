package load

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// MaxInFlight bounds the requests that are open at once.
const MaxInFlight = 20_000

// ramp is the time over which a closed loop's workers start, so that their frames do not come in lockstep.
const ramp = time.Second

// Shape says how much load to make.
type Shape struct {
	Concurrency int           // Workers that each send again as soon as they have an answer.
	Rate        float64       // If positive, requests a second instead, whatever becomes of the earlier ones.
	Poisson     bool          // With Rate, the gaps between requests are exponential instead of even.
	Seed        uint64        // Of those gaps.
	Requests    int           // If positive, how many to send.
	Duration    time.Duration // Otherwise, for how long to start new ones.
}

// Drive calls send for each request, or dropped for one that is due while MaxInFlight are open,
// and returns when all have ended.
func (s Shape) Drive(ctx context.Context, send, dropped func()) {
	if s.Rate > 0 {
		s.openLoop(ctx, send, dropped)
	} else {
		s.closedLoop(ctx, send)
	}
}

func (s Shape) includes(n int64, at time.Duration) bool {
	if s.Requests > 0 {
		return n < int64(s.Requests)
	}
	return at < s.Duration
}

func (s Shape) closedLoop(ctx context.Context, send func()) {
	var (
		workers sync.WaitGroup
		started atomic.Int64
		began   = time.Now()
		random  = rand.New(rand.NewPCG(1, 1))
	)
	// The first answer ends the ramp, or short requests would be used up before every worker had begun.
	ramping, endRamp := context.WithCancel(ctx)
	defer endRamp()
	for i := range s.Concurrency {
		wait := time.Duration(float64(min(i, 1)) * random.Float64() * float64(ramp))
		workers.Go(func() {
			Sleep(ramping, wait)
			for ctx.Err() == nil && s.includes(started.Add(1)-1, time.Since(began)) {
				send()
				endRamp()
			}
		})
	}
	workers.Wait()
}

func (s Shape) openLoop(ctx context.Context, send, dropped func()) {
	var open sync.WaitGroup
	defer open.Wait()
	room := make(chan struct{}, MaxInFlight)
	random := rand.New(rand.NewPCG(s.Seed, 0))
	var meanGaps float64 // The time until the next request is due, in units of 1/Rate.
	for n, began := int64(0), time.Now(); ; n++ {
		due := time.Duration(meanGaps / s.Rate * float64(time.Second))
		if s.Poisson {
			meanGaps += random.ExpFloat64()
		} else {
			meanGaps++
		}
		if !s.includes(n, due) || !Sleep(ctx, due-time.Since(began)) {
			return
		}
		select {
		case room <- struct{}{}:
			open.Go(func() {
				send()
				<-room
			})
		default:
			dropped()
		}
	}
}

// Sleep waits, and reports whether the context is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
