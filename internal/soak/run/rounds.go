package run

import (
	"context"
	"fmt"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// beginRound starts the round with this number, or the warm-up for 0.
func (r *recorder) beginRound(ctx context.Context, number int) {
	name := "warmup"
	if number > 0 {
		name = fmt.Sprint("round-", number)
	}
	r.profile(ctx, name, "start")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.number, r.phase, r.usage, r.progress = number, name, &usage{}, time.Now()
	r.round = results.Round{Name: name, Phase: name, Concurrency: r.Concurrency, StartedAt: time.Now().UTC()}
}

// endLoad starts the round's quiet gap. What the tap counts in it still belongs to the round.
func (r *recorder) endLoad(ctx context.Context) {
	ended := time.Now().UTC()
	r.sample(ctx) // So that the shortest round has one.
	r.mu.Lock()
	r.round.FinishedAt, r.round.Resources = ended, r.usage.Resources
	r.window.length = ended.Sub(r.round.StartedAt)
	if r.number > 0 {
		r.phase = fmt.Sprint("quiet-", r.number)
	}
	name := r.round.Name
	r.mu.Unlock()
	r.profile(ctx, name, "end")
}

// endRound adds the round to the summary, and returns what it gathered.
func (r *recorder) endRound() *window {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := r.window
	r.window = newWindow()
	r.round.Measures = w.measures(r.hasClient, false)
	if r.number == 0 {
		r.summary.Warmup = new(r.round)
	} else {
		r.summary.Rounds = append(r.summary.Rounds, r.round)
		r.overall.merge(w)
	}
	return w
}

// save writes the summary of the rounds so far. Until the last save it says that the run was interrupted,
// which is then true of a run that is killed.
func (r *recorder) save(interrupted bool, reconcile func(*window) *results.Reconciliation) *results.Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &r.summary
	s.FinishedAt, s.Interrupted = time.Now().UTC(), interrupted
	s.Overall, s.Growth = r.overall.measures(r.hasClient, true), growth(s.Rounds)
	s.MeasuredRequests = results.Requests{Successful: s.Overall.Successful, Total: s.Overall.TotalRequests}
	if rate := s.Overall.SuccessRate; rate != nil {
		s.MeasuredRequests.SuccessRate = *rate
	}
	s.Passed, s.Gates = true, s.Gates[:0]
	if reconcile != nil {
		s.Reconciliation = reconcile(r.overall)
		s.Passed = s.Reconciliation.Exact || !s.Reconciliation.Binding
	}
	for _, g := range r.Gates {
		verdict := g.Judge(s)
		s.Gates, s.Passed = append(s.Gates, verdict), s.Passed && verdict.Passed
	}
	r.folder.WriteSummary(s)
	return s
}
