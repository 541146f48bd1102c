package run

import (
	"context"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/replay"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// beginReplay puts what is known before the first request into the summary.
func (r *recorder) beginReplay(schedule *replay.Schedule) {
	r.summary.Replay = new(schedule.Replay)
	for model := range schedule.Recorded { // Where there are too many, both sides tell the same ones apart.
		r.window.client.models.Of(model)
	}
	for _, note := range schedule.Notes {
		r.note(note)
	}
}

// replay sends each request of the schedule at its moment, whatever becomes of the earlier ones, and returns when
// all have ended.
func (r *runner) replay(ctx context.Context) {
	var open sync.WaitGroup
	defer open.Wait()
	room := make(chan struct{}, load.MaxInFlight)
	began := time.Now()
	for _, request := range r.schedule.Requests {
		due := began.Add(request.At)
		if !load.Sleep(ctx, time.Until(due)) {
			return
		}
		number := r.sequence.Add(1)
		select {
		case room <- struct{}{}:
			open.Go(func() {
				r.send(ctx, order{Choice: r.schedule.Choose(request, r.traffic.Base), number: number, due: due})
				<-room
			})
		default:
			r.drop(request.Model)
		}
	}
}

// countLag notes how long after its moment a request is being sent.
func (r *runner) countLag(lag time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.lags.Add(max(0, lag.Seconds()))
	if lag > results.LateAfter {
		r.window.late++
	}
}
