package main

import (
	"cmp"
	"context"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/soak/aiperf"
)

type compareCommand struct {
	URL         string   `required:"" placeholder:"URL" help:"An OpenAI-compatible server."`
	Model       string   `required:"" placeholder:"NAME" help:"Model to ask for."`
	Requests    int      `default:"100" help:"Requests to send."`
	Concurrency int      `default:"2" help:"Requests open at once."`
	MaxTokens   int      `default:"64" help:"Limit on the longest answers."`
	Out         string   `placeholder:"DIR" help:"Folder for the results; soak-results/DATE-TIME by default."`
	AIPerf      string   `name:"aiperf" default:"aiperf" help:"The AIPerf program."`
	AIPerfFlags []string `arg:"" optional:"" name:"aiperf-flags" help:"After --, more flags for AIPerf, such as --api-key KEY."`
}

func (c *compareCommand) Run(ctx context.Context, to console) error {
	agree, err := aiperf.Run(ctx, aiperf.Options{
		URL: c.URL, Model: c.Model, Requests: c.Requests, Concurrency: c.Concurrency, MaxTokens: c.MaxTokens,
		AIPerf: c.AIPerf, AIPerfFlags: c.AIPerfFlags, OutDir: cmp.Or(c.Out, datedFolder()),
	}, to.out, to.log)
	if err == nil && !agree {
		return cli.ErrVerdict
	}
	return err
}
