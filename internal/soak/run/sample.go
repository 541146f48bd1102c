package run

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// liveClient gathers the client's frames as they come, for the time series.
type liveClient struct {
	open  atomic.Int64
	mu    sync.Mutex
	times distributions
}

func (c *liveClient) addFrame(first bool, seconds float64) {
	name := "inter_frame"
	if first {
		name = "first_frame"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.times.of(name).Add(seconds)
}

// take returns what has come since the last call, or nil if there is no client.
func (c *liveClient) take() *results.ClientSample {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	times := c.times
	c.times = distributions{}
	c.mu.Unlock()
	return &results.ClientSample{Open: float64(c.open.Load()), Recent: times.recent()}
}

func (d distributions) recent() (recent results.Recent) {
	if h := d["first_frame"]; h.Count() > 0 {
		f := results.NewFigure(h, "", false)
		recent.FirstFrameP50, recent.FirstFrameP99 = &f.P50, &f.P99
	}
	if h := d["inter_frame"]; h.Count() > 0 {
		f := results.NewFigure(h, "", false)
		recent.InterFrameP50, recent.InterFrameP99, recent.InterFrameMax = &f.P50, &f.P99, f.Max
	}
	return recent
}

func tapsOpenRequests(s results.Sample) float64 {
	if s.OpenRequests == nil {
		return 0
	}
	return s.Active + s.Waiting
}

// processes returns those that are scraped.
func (r *recorder) processes() []*process {
	return slices.DeleteFunc([]*process{r.tap, r.gateway}, func(p *process) bool { return p == nil })
}

// sampling samples at the plan's interval until stop is called. Each process has its own loop, so that one that
// hangs does not leave a hole in the other's series.
func (r *recorder) sampling(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var loops sync.WaitGroup
	repeat := func(take func()) {
		loops.Go(func() {
			for load.Sleep(ctx, r.SampleInterval) {
				take()
			}
		})
	}
	for _, p := range r.processes() {
		repeat(func() { r.sample(ctx, p) })
	}
	if r.tap == nil {
		repeat(r.sampleClient)
	}
	return func() {
		cancel()
		loops.Wait()
	}
}

// sampleClient writes the line of a run that has no tap to scrape.
func (r *recorder) sampleClient() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writeSample(results.Tap, results.Sample{Time: time.Now().UTC(), Phase: r.phase, Round: r.number})
}

// sample adds a line to a process's time series, or counts a scrape error.
func (r *recorder) sample(ctx context.Context, p *process) (s results.Sample, ok bool) {
	p.scraping.Lock()
	defer p.scraping.Unlock()
	s, err := r.absorb(ctx, p)
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil {
		r.summary.ScrapeErrors++
		r.window.scrapeErrors++
		if r.window.scrapeErrors == 1 {
			r.noteLocked(fmt.Sprintf("a scrape failed during %s: %v", r.phase, err))
		}
		r.showProgress(s)
		return s, false
	}
	if r.round.FinishedAt.IsZero() {
		p.usage.add(s)
	}
	r.writeSample(p.name, s)
	return s, true
}

// writeSample adds the client's part to a line of the main series. The caller holds r.mu.
func (r *recorder) writeSample(of results.Process, s results.Sample) {
	if of == results.Tap {
		s.Client = r.live.take()
		r.showProgress(s)
	}
	if !r.folder.AddSample(of, s) {
		r.noteLocked("timeseries.json is full, and has no later samples")
	}
}

// peek is a scrape of the tap between samples. It leaves no line, and its failure is no scrape error.
func (r *recorder) peek(ctx context.Context) (s results.Sample, ok bool) {
	r.tap.scraping.Lock()
	defer r.tap.scraping.Unlock()
	s, err := r.absorb(ctx, r.tap)
	return s, err == nil
}

// absorb scrapes, and adds what the tap has gained to the current window. The caller holds p.scraping.
func (r *recorder) absorb(ctx context.Context, p *process) (results.Sample, error) {
	now, err := p.scrape(ctx)
	p.failing = err != nil
	if err != nil {
		return results.Sample{}, err
	}
	s := results.Sample{Time: time.Now().UTC(), Memory: memoryOf(now), Restarted: restarted(p.previous, now)}
	gained := newChange()
	if p.name == results.Tap {
		gained = between(p.previous, now)
		if s.Restarted {
			gained = acrossRestart(p.previous, now, time.Since(p.scrapedAt))
		}
		for _, kind := range r.ignoredDefects { // Someone else's ssetap may count them all the same.
			delete(gained.defects, kind)
		}
		s.Recent, s.OpenRequests = gained.times.recent(), new(openRequests(now))
	}
	p.previous, p.scrapedAt = now, time.Now()

	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.tap.merge(gained)
	s.Phase, s.Round = r.phase, r.number
	switch {
	case s.Restarted && p.name == results.Tap:
		r.summary.TapRestarts++
		r.noteLocked("ssetap restarted during " + r.phase + "; what it counted after its last scrape is lost")
	case s.Restarted:
		r.summary.GatewayRestarts++
		r.noteLocked("the gateway restarted during " + r.phase)
	}
	return s, nil
}

// profile keeps each process's heap, from the start or the end of a phase.
func (r *recorder) profile(ctx context.Context, phase, edge string) {
	for _, p := range r.processes() {
		if p.pprofURL == "" {
			continue
		}
		profile, err := p.heapProfile(ctx)
		if err != nil {
			r.note(fmt.Sprint("a heap profile is missing: ", err))
			continue
		}
		r.folder.WriteProfile(p.name, phase, edge, profile)
	}
}
