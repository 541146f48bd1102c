package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/ssetap/ssetap/internal/soak/mock"
)

// mockFlags are shared by mock and run.
type mockFlags struct {
	FirstFrame time.Duration    `default:"500ms" help:"Delay from the response headers to the first frame."`
	Interval   time.Duration    `default:"50ms" help:"Gap between content frames; 0 is unpaced."`
	Frames     int              `default:"64" help:"Content frames in a response. With --upstream, 0 keeps the upstream's number."`
	Jitter     time.Duration    `default:"0" help:"Vary each delay by up to this much either way."`
	Slots      int              `placeholder:"N" help:"Requests served at once; the rest wait for their headers. No limit by default."`
	Fault      mock.Faults      `placeholder:"KIND=RATE" help:"Give this share of the requests a fault; repeatable. Kinds: ${faults}. Groups: mixed (split to idle_close), defects (tool_arguments to empty_answer) and all."`
	ModelFault mock.ModelFaults `placeholder:"MODEL=KIND" help:"Give every request for this model a fault, such as http_error or hang; repeatable."`
	KeepAlive  time.Duration    `placeholder:"DURATION" help:"Send a keep-alive this often while a stream is silent, as a model that thinks does."`
	Stall      time.Duration    `default:"12s" help:"Length of the stall fault."`
	AudioChunk time.Duration    `default:"2s" help:"Sound in one vLLM-Omni audio frame."`
	Seed       uint64           `default:"1" help:"Seed for jitter, faults and a run's workload."`
	Upstream   string           `placeholder:"URL" help:"Forward this backend's events instead of making them up."`
}

func (f mockFlags) config() mock.Config {
	return mock.Config{
		FirstFrame: f.FirstFrame, Interval: f.Interval, Frames: f.Frames, Jitter: f.Jitter, Slots: f.Slots,
		Faults: f.Fault, Stall: f.Stall, AudioChunk: f.AudioChunk, Seed: f.Seed, Upstream: f.Upstream,
		ModelFaults: f.ModelFault, KeepAlive: f.KeepAlive,
	}
}

func helpVariables() kong.Vars {
	return kong.Vars{"faults": strings.ReplaceAll(strings.Trim(fmt.Sprint(mock.Kinds()), "[]"), " ", ", ")}
}

type mockCommand struct {
	Listen string    `default:"127.0.0.1:8000" help:"Address to serve on."`
	Flags  mockFlags `embed:""`
}

func (c *mockCommand) Run(ctx context.Context, to console) error {
	server, err := mock.New(c.Flags.config())
	if err != nil {
		return err
	}
	address, stop, err := server.Listen(c.Listen)
	if err != nil {
		return err
	}
	defer stop()
	_, _ = fmt.Fprintf(to.log, "mock listening on http://%s\n", address)
	<-ctx.Done()
	return nil
}
