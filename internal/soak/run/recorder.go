// Package run runs load against a gateway, or watches another tool's, and records what ssetap measured.
//
// It judges the tap by what the mock sent and the client saw, and so imports none of the tap's code.
package run

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
)

const (
	scrapeTimeout    = 5 * time.Second
	progressInterval = 5 * time.Second
	maxNotes         = 50
)

// Options are what run and watch share. The plan's URLs may hold credentials, which stay out of the results.
type Options struct {
	results.Plan
	Overwrite bool
	Gates     []gate.Gate
	Log       io.Writer // For progress.
}

// recorder samples the tap, and turns rounds into a results folder.
type recorder struct {
	Options
	hasClient bool
	folder    *results.Folder

	scraping sync.Mutex // Held over a scrape and its use, so that they apply in order.
	previous gateway.Metrics

	mu       sync.Mutex
	summary  results.Summary
	overall  *window
	window   *window // Of the current round and its quiet gap.
	round    results.Round
	number   int // 0 for the warm-up.
	phase    string
	usage    *usage
	latest   results.Sample
	progress time.Time
}

func newRecorder(command string, o Options) (*recorder, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	folder, err := results.NewFolder(o.OutDir, o.Overwrite)
	if err != nil {
		return nil, err
	}
	r := &recorder{Options: o, hasClient: command == "run", folder: folder, overall: newWindow(), window: newWindow(), usage: &usage{}}
	r.summary = results.Summary{
		Version: results.Version, Command: command, ResponseMode: results.Buffered,
		Notes: []string{}, Gates: []results.Verdict{}, Rounds: []results.Round{},
	}
	if o.Streaming {
		r.summary.ResponseMode = results.Streaming
	}
	return r, nil
}

// start takes the first scrape, which must succeed, and begins the results.
func (r *recorder) start(ctx context.Context, env map[string]string) (err error) {
	if r.previous, err = r.scrape(ctx); err != nil {
		return fmt.Errorf("cannot read ssetap's metrics: %w", err)
	}
	if err := r.folder.Create(); err != nil {
		return err
	}
	r.folder.WriteEnv(environment(r.summary.ResponseMode, r.previous, env))
	r.mu.Lock()
	defer r.mu.Unlock()
	plan := r.Plan
	plan.GatewayURL, plan.MetricsURL, plan.PprofURL = redact(plan.GatewayURL), redact(plan.MetricsURL), redact(plan.PprofURL)
	r.summary.Plan, r.summary.StartedAt = plan, time.Now().UTC()
	return nil
}

// sampling samples at the plan's interval until stop is called.
func (r *recorder) sampling(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() {
		for load.Sleep(ctx, r.SampleInterval) {
			r.sample(ctx)
		}
	})
	return func() {
		cancel()
		loop.Wait()
	}
}

func (r *recorder) scrape(ctx context.Context) (gateway.Metrics, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scrapeTimeout)
	defer cancel()
	metrics, err := gateway.Scrape(ctx, r.MetricsURL)
	if err != nil {
		return nil, scrubbed(err, r.MetricsURL)
	}
	if metrics["ssetap_build_info"] == nil {
		return nil, fmt.Errorf("%s has no ssetap_build_info, so it is not ssetap's /metrics", redact(r.MetricsURL))
	}
	return metrics, nil
}

// absorb scrapes, and adds what the tap has gained to the current window. The caller holds r.scraping.
func (r *recorder) absorb(ctx context.Context) (results.Sample, error) {
	now, err := r.scrape(ctx)
	if err != nil {
		return results.Sample{}, err
	}
	again := restarted(r.previous, now)
	if again {
		r.previous = nil
	}
	gained := between(r.previous, now)
	r.previous = now
	s := newSample(now, gained)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.window.tap.merge(gained)
	if s.Phase, s.Round, s.Restarted = r.phase, r.number, again; again {
		r.summary.TapRestarts++
		r.noteLocked("ssetap restarted during " + r.phase + "; what it counted after its last scrape is lost")
	}
	return s, nil
}

// peek is a scrape between samples. It leaves no line, and its failure is no scrape error.
func (r *recorder) peek(ctx context.Context) (s results.Sample, ok bool) {
	r.scraping.Lock()
	defer r.scraping.Unlock()
	s, err := r.absorb(ctx)
	return s, err == nil
}

// sample adds a line to the time series, or counts a scrape error.
func (r *recorder) sample(ctx context.Context) (s results.Sample, ok bool) {
	r.scraping.Lock()
	defer r.scraping.Unlock()
	s, err := r.absorb(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.showProgress()
	if err != nil {
		r.summary.ScrapeErrors++
		if r.window.scrapeErrors++; r.window.scrapeErrors == 1 {
			r.noteLocked(fmt.Sprintf("a scrape failed during %s: %v", r.phase, err))
		}
		return s, false
	}
	if r.latest = s; r.round.FinishedAt.IsZero() {
		r.usage.add(s)
	}
	if !r.folder.AddSample(s) {
		r.noteLocked("timeseries.json is full, and has no later samples")
	}
	return s, true
}

func (r *recorder) showProgress() {
	if time.Since(r.progress) < progressInterval {
		return
	}
	r.progress = time.Now()
	m := r.window.measures(r.hasClient, false)
	line := fmt.Appendf(nil, "%-8s %6s  ok %d  failed %d  open %.0f", r.phase,
		time.Since(r.summary.StartedAt).Round(time.Second), m.Successful, m.Failed, r.latest.Active+r.latest.Waiting)
	for _, name := range []string{"first_frame", "inter_frame"} {
		if f, measured := m.Figures[name]; measured {
			line = fmt.Appendf(line, "  %s p99 %s", strings.ReplaceAll(name, "_", " "), units.Seconds(f.P99))
		}
	}
	_, _ = fmt.Fprintf(r.Log, "%s  malformed %d  RSS %s\n", line, results.Sum(m.Malformed), units.Bytes(r.latest.RSS))
}

func (r *recorder) note(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.noteLocked(text)
}

func (r *recorder) noteLocked(text string) {
	if len(r.summary.Notes) < maxNotes && !slices.Contains(r.summary.Notes, text) {
		r.summary.Notes = append(r.summary.Notes, text)
	}
}

// profile keeps the tap's heap as it is after a collection.
func (r *recorder) profile(ctx context.Context, phase, edge string) {
	if r.PprofURL == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scrapeTimeout)
	defer cancel()
	base, _, _ := strings.Cut(strings.TrimSuffix(r.PprofURL, "/"), "/debug/pprof")
	url := base + "/debug/pprof/heap?gc=1"
	profile, err := gateway.Get(ctx, url)
	if err != nil {
		r.note(fmt.Sprint("a heap profile is missing: ", scrubbed(err, url)))
		return
	}
	r.folder.WriteProfile(phase, edge, []byte(profile))
}
