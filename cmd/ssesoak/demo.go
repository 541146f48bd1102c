package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/soak/demo"
)

type demoCommand struct {
	Keep          bool          `help:"Stay up afterwards, and print the addresses and a curl command to try."`
	Traffic       time.Duration `placeholder:"DURATION" help:"Go on sending the demo's traffic for this long, to fill a dashboard. Implies --keep."`
	MetricsListen string        `default:"127.0.0.1:0" placeholder:"ADDRESS" help:"Where ssetap serves /metrics; a free port by default."`
}

func (c *demoCommand) Run(ctx context.Context, to console) error {
	options := demo.Options{Keep: c.Keep || c.Traffic > 0, Traffic: c.Traffic, MetricsListen: c.MetricsListen}
	err := demo.Run(ctx, options, to.out, to.log)
	if errors.Is(err, demo.ErrMismatch) {
		_, _ = fmt.Fprintln(to.log, "ssesoak:", err)
		return cli.ErrVerdict
	}
	return err
}
