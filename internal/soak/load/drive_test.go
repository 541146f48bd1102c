package load

import (
	"context"
	"math"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

type tally struct{ sent, dropped, peak int }

// drive runs a shape on a made-up clock, with requests that each take this long.
func drive(t *testing.T, s Shape, each, cancelAfter time.Duration) (got tally) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), cancelAfter)
		defer cancel()
		var mu sync.Mutex
		open := 0
		s.Drive(ctx, func() {
			mu.Lock()
			open++
			got.sent, got.peak = got.sent+1, max(got.peak, open)
			mu.Unlock()
			time.Sleep(each)
			mu.Lock()
			open--
			mu.Unlock()
		}, func() { got.dropped++ })
		if open != 0 {
			t.Errorf("Drive returned with %d requests open", open)
		}
	})
	return got
}

func TestShapes(t *testing.T) {
	const never, slow = time.Hour, 4050 * time.Millisecond
	for name, c := range map[string]struct {
		shape             Shape
		each, cancelAfter time.Duration
		want              tally
	}{
		"a count":                      {Shape{Concurrency: 10, Requests: 37}, slow, never, tally{37, 0, 10}},
		"fewer requests than workers":  {Shape{Concurrency: 10, Requests: 3}, slow, never, tally{3, 0, 3}},
		"a duration":                   {Shape{Concurrency: 10, Duration: 10 * time.Second}, slow, never, tally{30, 0, 10}},
		"cancelled":                    {Shape{Concurrency: 10, Duration: never}, slow, 2 * time.Second, tally{10, 0, 10}},
		"a rate ignores slow answers":  {Shape{Rate: 10, Duration: 10 * time.Second}, slow, never, tally{100, 0, 41}},
		"a rate counts what cannot go": {Shape{Rate: 1000, Requests: MaxInFlight + 5}, time.Minute, never, tally{MaxInFlight, 5, MaxInFlight}},
	} {
		if got := drive(t, c.shape, c.each, c.cancelAfter); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestPoissonArrivalsHaveExponentialGaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		var count, short float64
		began := time.Now()
		previous := began
		Shape{Rate: 10, Poisson: true, Seed: 1, Requests: 5000}.Drive(t.Context(), func() {
			mu.Lock()
			defer mu.Unlock()
			count++
			if time.Since(previous) < 100*time.Millisecond {
				short++
			}
			previous = time.Now()
		}, nil)
		rate := count / time.Since(began).Seconds()
		if math.Abs(rate-10) > 0.5 || math.Abs(short/count-(1-1/math.E)) > 0.02 {
			t.Errorf("%.2f a second, with %.3f of the gaps below the mean", rate, short/count)
		}
	})
}
