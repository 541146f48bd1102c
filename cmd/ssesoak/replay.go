package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/replay"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// The range of --speed.
const (
	minSpeed = 0.001
	maxSpeed = 1e6
)

// decidedByRecords are the flags of run that a replay has no use for.
var decidedByRecords = []string{
	"concurrency", "rate", "ramp", "arrivals", "requests", "duration", "rounds", "warmup", "quick", "response-mode",
	"api", "prompt", "prompts", "input-tokens", "max-tokens", "output-tokens", "tool-calls", "hang-ups", "turns",
	"compress", "frames",
}

// replayFlags make a run repeat recorded traffic.
type replayFlags struct {
	Replay []string `sep:"none" placeholder:"FILE" help:"Send one request for each model request in these records, at its recorded moment; repeatable."`
	Speed  float64  `default:"1" help:"Start the requests of a replay this many times as fast."`
	More   []string `arg:"" optional:"" name:"more-records" help:"More files for --replay, as a shell's pattern gives them."`
}

func (f replayFlags) files() []string { return slices.Concat(f.Replay, f.More) }

func (f replayFlags) checkFlags(given map[string]bool) error {
	switch {
	case len(f.Replay) == 0 && len(f.More) > 0:
		return fmt.Errorf("unexpected argument %s", f.More[0])
	case len(f.Replay) == 0 && given["speed"]:
		return errors.New("--speed needs --replay")
	case len(f.Replay) == 0:
		return nil
	case !(f.Speed >= minSpeed && f.Speed <= maxSpeed):
		return fmt.Errorf("--speed must be between %v and %.0f", minSpeed, maxSpeed)
	}
	for _, name := range decidedByRecords {
		if given[name] {
			return fmt.Errorf("--%s can't be used with --replay, in which the records decide that", name)
		}
	}
	return nil
}

// read returns nil without --replay.
func (f replayFlags) read(ctx context.Context, model string) (*replay.Schedule, error) {
	if len(f.Replay) == 0 {
		return nil, nil
	}
	schedule, err := replay.Read(ctx, f.files(), replay.Options{Speed: f.Speed, Model: model})
	if err != nil {
		return nil, fmt.Errorf("--replay: %w", err)
	}
	return schedule, nil
}

// plan turns a run's plan into one pass over the schedule, with no warm-up.
func (f replayFlags) plan(p results.Plan, schedule *replay.Schedule) results.Plan {
	p.Rounds, p.RoundDuration, p.WarmupDuration, p.Concurrency = 1, schedule.Span(), 0, 0
	p.Model, p.API, p.Streaming, p.Speed = "", "", schedule.Streams(), f.Speed
	p.Workload = results.Workload{IgnoreEOS: p.Workload.IgnoreEOS}
	for _, path := range f.files() {
		p.Replay = append(p.Replay, filepath.Base(path))
	}
	return p
}
