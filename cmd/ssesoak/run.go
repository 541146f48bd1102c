package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/run"
)

type runCommand struct {
	Concurrency *int           `group:"Load" xor:"pace" placeholder:"100" help:"Requests open at once."`
	Rate        *float64       `group:"Load" xor:"pace" placeholder:"N" help:"Start this many requests a second instead, however many are open."`
	Ramp        steps          `group:"Load" xor:"pace" placeholder:"rate=5:50:5" help:"Raise the rate or the concurrency each round instead, to find the highest at which --slo or the gates hold. Give FROM:TO:STEP or a list, as in concurrency=1,2,4,8."`
	Arrivals    string         `group:"Load" default:"even" enum:"even,poisson" help:"How the requests of a rate are spaced: even or poisson."`
	Requests    *int           `group:"Load" xor:"length" placeholder:"N" help:"Measured requests in each round."`
	Duration    *time.Duration `group:"Load" xor:"length" placeholder:"10m" help:"Length of each round instead; 30s in a ramp."`
	Rounds      int            `group:"Load" default:"3" help:"Measured rounds."`
	Warmup      *time.Duration `group:"Load" placeholder:"1m" help:"Unmeasured load before the first round; shorter for short rounds."`
	QuietGap    *time.Duration `group:"Load" placeholder:"30s" help:"Rest after each round; shorter for short rounds."`
	Quick       bool           `group:"Load" help:"Rounds of 80s, which makes about five minutes in all."`

	Replay replayFlags `group:"Replay" embed:""`

	Workload workloadFlags `group:"Requests" embed:""`
	Timeout  time.Duration `group:"Requests" default:"5m" help:"Time limit for one request."`
	Reuse    bool          `group:"Requests" default:"true" negatable:"" help:"Keep connections for later requests."`

	Results      resultFlags `group:"Results" embed:""`
	SLO          []string    `group:"Results" name:"slo" placeholder:"LIMIT=DURATION" help:"An objective for each request, for the gate slo_met and for --ramp; repeatable. The limits are first_output, gap, time_per_output_token and duration."`
	IgnoreDefect []string    `group:"Results" placeholder:"KIND" help:"Fail no request for this defect, because the provider always has it; repeatable."`

	URL        string `group:"Your own gateway" placeholder:"URL" help:"Drive this gateway instead of starting one."`
	MetricsURL string `group:"Your own gateway" placeholder:"URL" help:"The /metrics of its ssetap, if it has one."`
	PprofURL   string `group:"Your own gateway" placeholder:"URL" help:"That ssetap's --debug-listen, for heap profiles."`

	EnvoyConfig string    `group:"The built-in gateway" default:"observing" help:"observing, inline, or the path of a bootstrap that uses their ports."`
	TapFlag     []string  `group:"The built-in gateway" sep:"none" placeholder:"FLAG" help:"Pass this to ssetap serve, as in --tap-flag=--stall-after=2s; repeatable."`
	DeadReplica bool      `group:"The built-in gateway" help:"Send each request first to a replica that refuses it, so that Envoy retries."`
	Mock        mockFlags `group:"The built-in gateway" embed:""`
}

// steps is the flag that holds the loads of a ramp.
type steps results.Steps

func (s *steps) UnmarshalText(text []byte) error {
	parsed, err := results.ParseSteps(string(text))
	*s = steps(parsed)
	return err
}

func or[T any](given *T, otherwise T) T {
	if given != nil {
		return *given
	}
	return otherwise
}

func (c *runCommand) plan() results.Plan {
	p := results.Plan{
		GatewayURL: c.URL, MetricsURL: c.MetricsURL, PprofURL: c.PprofURL, Quick: c.Quick, Reuse: c.Reuse,
		Model: c.Workload.model(), API: c.Workload.API, Streaming: c.Workload.streaming(),
		Rounds: c.Rounds, Rate: or(c.Rate, 0), Requests: or(c.Requests, 0), Poisson: c.Arrivals == "poisson",
		Ramp: results.Steps(c.Ramp), Workload: c.Workload.describe(), SLO: c.SLO,
	}
	length := 10 * time.Minute
	if c.Quick {
		length = 80 * time.Second
	}
	if len(c.Ramp.Loads) > 0 {
		p.Rounds, length = len(c.Ramp.Loads), 30*time.Second
	} else if c.Rate == nil {
		p.Concurrency = or(c.Concurrency, 100)
	}
	if c.Requests == nil && len(c.Replay.Replay) == 0 {
		p.RoundDuration = or(c.Duration, length)
	}
	p.WarmupDuration = or(c.Warmup, min(max(p.RoundDuration/10, time.Second), time.Minute))
	p.QuietGap = or(c.QuietGap, min(max(p.RoundDuration/20, time.Second), 30*time.Second))
	return p
}

// checkFlags refuses flags that would have no effect.
func (c *runCommand) checkFlags(parsed *kong.Context) error {
	given := map[string]bool{}
	for _, step := range parsed.Path {
		if step.Flag == nil {
			continue
		}
		given[step.Flag.Name] = true
		builtIn := step.Flag.Group != nil && step.Flag.Group.Key == "The built-in gateway"
		if builtIn && c.URL != "" && step.Flag.Name != "seed" { // The seed also decides the workload.
			return fmt.Errorf("--%s is for the built-in gateway, and has no effect with --url", step.Flag.Name)
		}
	}
	for _, pair := range [][2]string{
		{"rounds", "ramp"}, {"prompt", "prompts"}, {"max-tokens", "output-tokens"}, {"frames", "output-tokens"},
	} {
		if given[pair[0]] && given[pair[1]] {
			return fmt.Errorf("--%s and --%s can't be used together", pair[0], pair[1])
		}
	}
	if err := c.Replay.checkFlags(given); err != nil {
		return err
	}
	switch {
	case c.Workload.Turns < 1:
		return errors.New("--turns must be above 0")
	case given["replay"] && strings.ContainsAny(c.Workload.Model, ",="):
		return errors.New("in a replay, --model is one name, for the records that have none")
	case c.URL == "" && c.PprofURL != "":
		return errors.New("--pprof-url is only for a gateway named by --url")
	case c.URL != "" && c.Workload.Model == "" && !given["replay"]:
		return errors.New("--url needs --model, the model to ask the gateway for")
	}
	return nil
}

func (c *runCommand) Run(ctx context.Context, parsed *kong.Context, to console) error {
	if err := c.checkFlags(parsed); err != nil {
		return err
	}
	traffic, err := c.Workload.workload(c.Mock.Seed)
	if err != nil {
		return err
	}
	plan := c.plan()
	schedule, err := c.Replay.read(ctx, c.Workload.Model)
	if err != nil {
		return err
	}
	if schedule != nil {
		plan = c.Replay.plan(plan, schedule)
	}
	options, err := c.Results.options(plan, to)
	if err != nil {
		return err
	}
	stack := gateway.StackOptions{Mock: c.Mock.config(), EnvoyConfig: c.EnvoyConfig, TapFlags: c.TapFlag}
	if c.DeadReplica {
		stack.DeadReplica = gateway.AllRequests
	}
	summary, err := run.Run(ctx, run.LoadOptions{
		Options: options, Stack: stack, Traffic: traffic, Schedule: schedule, Timeout: c.Timeout,
		IgnoredDefects: c.IgnoreDefect,
	})
	return conclude(summary, err, to)
}
