// Package run runs load against a gateway, or watches another tool's, and records what was measured.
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

	"github.com/ssetap/ssetap/internal/soak/baseline"
	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
)

const (
	progressInterval = 5 * time.Second
	maxNotes         = 50
)

// Options are what run and watch share. The plan's URLs may hold credentials, which stay out of the results.
type Options struct {
	results.Plan
	Overwrite bool
	Gates     []gate.Gate
	Log       io.Writer // For progress.

	asksForSound bool
}

// recorder samples the tap, the gateway and the client, and turns rounds into a results folder.
type recorder struct {
	Options
	live     *liveClient // Nil in a watch, which has no client.
	folder   *results.Folder
	baseline *results.Results

	tap, gateway *process // Nil if it is not scraped.

	ignoredDefects []string

	mu       sync.Mutex
	summary  results.Summary
	overall  *window
	window   *window // Of the current round and its quiet gap.
	round    results.Round
	number   int // 0 for the warm-up.
	phase    string
	progress time.Time
}

// newRecorder refuses whatever is wrong with the options. It touches nothing until start.
func newRecorder(command string, o Options) (_ *recorder, err error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	r := &recorder{Options: o, overall: newWindow(), window: newWindow()}
	if command == "run" {
		r.live = &liveClient{times: distributions{}}
	}
	if o.Baseline != "" {
		r.baseline, err = results.Read(o.Baseline)
		if err != nil {
			return nil, fmt.Errorf("--baseline: %w", err)
		}
	}
	r.Gates, err = gate.ForPlan(o.Gates, gate.Setup{
		Plan: o.Plan, Baseline: r.baseline, HasClient: r.live != nil, HasTap: o.MetricsURL != "" || o.GatewayURL == "",
		AsksForSound: o.asksForSound,
	})
	if err != nil {
		return nil, err
	}
	r.folder, err = results.NewFolder(o.OutDir, o.Overwrite)
	if err != nil {
		return nil, err
	}
	r.summary = results.Summary{
		Version: results.Version, Command: command, ResponseMode: results.Buffered,
		Notes: []string{}, Gates: []results.Verdict{}, Rounds: []results.Round{},
	}
	if o.Streaming {
		r.summary.ResponseMode = results.Streaming
	}
	return r, nil
}

// start takes the first scrapes, which must succeed, and begins the results.
func (r *recorder) start(ctx context.Context, stackEnv map[string]string) (err error) {
	r.tap, err = follow(ctx, results.Tap, r.MetricsURL, r.PprofURL)
	if err != nil {
		return err
	}
	r.gateway, err = follow(ctx, results.Gateway, r.GatewayMetricsURL, r.GatewayPprofURL)
	if err != nil {
		return err
	}
	if err := r.folder.Create(); err != nil {
		return err
	}
	env := environment(r.summary.ResponseMode, r.tap, stackEnv)
	r.folder.WriteEnv(env)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.summary.Plan, r.summary.StartedAt = redactPlan(r.Plan), time.Now().UTC()
	if r.baseline == nil {
		return nil
	}
	for _, note := range baseline.Notes(&results.Results{Summary: r.summary, Env: env}, r.baseline) {
		r.noteLocked(note)
	}
	return nil
}

// showProgress prints a line if one is due. The caller holds r.mu.
func (r *recorder) showProgress(latest results.Sample) {
	if time.Since(r.progress) < progressInterval {
		return
	}
	r.progress = time.Now()
	own, failures := r.window.judged(r.live != nil)
	open := tapsOpenRequests(latest)
	if latest.Client != nil {
		open = latest.Client.Open
	}
	line := fmt.Appendf(nil, "%-8s %6s  ok %d  failed %d  open %.0f", r.phase,
		time.Since(r.summary.StartedAt).Round(time.Second), own.models.Total().Successful, results.Sum(failures), open)
	for _, name := range []string{"first_frame", "inter_frame"} {
		if h := own.times[name]; h.Count() > 0 {
			p99 := h.Quantile(0.99)
			line = fmt.Appendf(line, "  %s p99 %s", strings.ReplaceAll(name, "_", " "), units.Seconds(p99))
		}
	}
	line = fmt.Appendf(line, "  malformed %d", results.Sum(own.malformed))
	if latest.Memory != nil {
		line = fmt.Appendf(line, "  RSS %s", units.Bytes(latest.RSS))
	}
	_, _ = fmt.Fprintf(r.Log, "%s\n", line)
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
