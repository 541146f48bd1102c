package run

import (
	"context"
	"fmt"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// beginRound starts the round with this number, or the warm-up for 0.
func (r *recorder) beginRound(ctx context.Context, number, concurrency int) {
	name := "warmup"
	if number > 0 {
		name = fmt.Sprint("round-", number)
	}
	r.profile(ctx, name, "start")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.number, r.phase, r.progress = number, name, time.Now()
	r.round = results.Round{Name: name, Phase: name, Concurrency: concurrency, StartedAt: time.Now().UTC()}
	for _, p := range r.processes() {
		p.usage = usage{}
	}
}

// endLoad starts the round's quiet gap. What the tap counts in it still belongs to the round.
func (r *recorder) endLoad(ctx context.Context) {
	ended := time.Now().UTC()
	for _, p := range r.processes() { // So that the shortest round has a sample.
		r.sample(ctx, p)
	}
	if r.tap == nil {
		r.sampleClient()
	}
	r.mu.Lock()
	r.round.FinishedAt = ended
	r.window.length = ended.Sub(r.round.StartedAt)
	for _, p := range r.processes() {
		p.usage.finish(r.window.length)
	}
	if r.number > 0 {
		r.phase = fmt.Sprint("quiet-", r.number)
	}
	name := r.round.Name
	r.mu.Unlock()
	r.profile(ctx, name, "end")
}

// countAtRest notes the goroutines of each process at the end of a quiet gap.
func (r *recorder) countAtRest(ctx context.Context) {
	for _, p := range r.processes() {
		if s, ok := r.sample(ctx, p); ok && tapsOpenRequests(s) == 0 {
			p.usage.GoroutinesIdle = s.Goroutines
		}
	}
}

// endRound adds the round to the summary, and returns what it gathered.
func (r *recorder) endRound(cutShort bool) *window {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := r.window
	r.window = newWindow()
	r.round.Measures = r.measure(w, false)
	if r.tap != nil {
		r.round.Resources = r.tap.usage.Resources
	}
	if r.gateway != nil {
		r.round.Gateway = r.gateway.usage.Resources
	}
	if r.number == 0 {
		r.summary.Warmup = new(r.round)
		return w
	}
	if r.isRamp() {
		r.round.Step = r.judgeStep(cutShort)
	}
	r.summary.Rounds = append(r.summary.Rounds, r.round)
	r.overall.merge(w)
	return w
}

// save writes the summary of the rounds so far. Until the last save it says that the run was interrupted,
// which is then true of a run that is killed. No scrape may be under way.
func (r *recorder) save(interrupted bool, reconciliation *results.Reconciliation) *results.Summary {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := &r.summary
	s.FinishedAt, s.Interrupted, s.Reconciliation = time.Now().UTC(), interrupted, reconciliation
	s.Overall = r.measure(r.overall, true)
	s.Growth, s.GatewayGrowth = results.Tap.GrowthOver(s.Rounds), results.Gateway.GrowthOver(s.Rounds)
	s.MeasuredRequests = results.Requests{Successful: s.Overall.Successful, Total: s.Overall.TotalRequests}
	if rate := s.Overall.SuccessRate; rate != nil {
		s.MeasuredRequests.SuccessRate = *rate
	}
	if r.isRamp() {
		s.Ramp = results.NewRamp(s.Rounds)
	}
	if s.Replay != nil {
		s.Replay.Late = r.overall.late
		s.Replay.Lag = nil
		if r.overall.lags.Count() > 0 {
			s.Replay.Lag = new(results.NewFigure(&r.overall.lags, results.FromClient, false))
		}
	}
	var earlier *results.Summary
	if r.baseline != nil {
		earlier = &r.baseline.Summary
	}
	s.Gates = s.Gates[:0]
	for _, g := range r.Gates {
		if r.isRamp() && g.JudgesSteps() {
			continue
		}
		s.Gates = append(s.Gates, g.Judge(s, earlier))
	}
	s.Conclude()
	r.folder.WriteSummary(s)
	return s
}

func (r *recorder) measure(w *window, pooled bool) results.Measures {
	m := w.measures(r.live != nil, pooled)
	if r.tap != nil {
		m.TapCoverage = w.coverage(m, r.tap)
	}
	return m
}
