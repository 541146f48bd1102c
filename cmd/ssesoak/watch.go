package main

import (
	"context"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/run"
)

type watchCommand struct {
	MetricsURL   string        `required:"" placeholder:"URL" help:"ssetap's /metrics."`
	PprofURL     string        `placeholder:"URL" help:"ssetap's --debug-listen, for heap profiles."`
	Duration     time.Duration `placeholder:"DURATION" help:"Length of each round; until Ctrl-C by default."`
	Rounds       int           `default:"1" help:"Rounds, one straight after another."`
	ResponseMode string        `default:"streaming" enum:"streaming,buffered" help:"What the other tool asks for, streaming or buffered, to name in the results."`
	Results      resultFlags   `group:"Results" embed:""`
}

func (c *watchCommand) Run(ctx context.Context, to console) error {
	options, err := c.Results.options(results.Plan{
		MetricsURL: c.MetricsURL, PprofURL: c.PprofURL, RoundDuration: c.Duration, Rounds: c.Rounds,
		Streaming: c.ResponseMode == results.Streaming,
	}, to)
	if err != nil {
		return err
	}
	summary, err := run.Watch(ctx, options)
	return conclude(summary, err, to)
}
