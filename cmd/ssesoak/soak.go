package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/net/http/httpguts"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/run"
)

// resultFlags are shared by run and watch.
type resultFlags struct {
	Out            string        `placeholder:"DIR" help:"Folder for the results; soak-results/DATE-TIME by default."`
	Overwrite      bool          `help:"Replace earlier results in that folder."`
	SampleInterval time.Duration `default:"1s" help:"Time between scrapes of ssetap."`
	Max            []string      `placeholder:"NAME=VALUE" help:"Exit with 1 if a measure is above this, as in first_frame_p99=800ms, malformed=0 or rss_growth=10%; repeatable."`
	Min            []string      `placeholder:"NAME=VALUE" help:"Exit with 1 if a measure is below this, as in success_rate=0.999; repeatable."`
}

func datedFolder() string { return filepath.Join("soak-results", time.Now().Format("20060102-150405")) }

func (f resultFlags) options(plan results.Plan, to console) (run.Options, error) {
	plan.OutDir, plan.SampleInterval = cmp.Or(f.Out, datedFolder()), f.SampleInterval
	gates, err := gate.Parse(f.Max, f.Min)
	return run.Options{Plan: plan, Overwrite: f.Overwrite, Gates: gates, Log: to.log}, err
}

// conclude prints what a soak found, even one that ended in an error, and writes its report.
func conclude(summary *results.Summary, err error, to console) error {
	if summary == nil {
		return err
	}
	summary.Print(to.out)
	if err = errors.Join(err, writeReport(summary.Plan.OutDir, "", to)); err == nil && !summary.Passed {
		return cli.ErrVerdict
	}
	return err
}

type runCommand struct {
	Concurrency  *int           `group:"Load" xor:"pace" placeholder:"100" help:"Requests open at once."`
	Rate         *float64       `group:"Load" xor:"pace" placeholder:"N" help:"Start this many requests a second instead, however many are open."`
	Requests     *int           `group:"Load" xor:"length" placeholder:"N" help:"Measured requests in each round."`
	Duration     *time.Duration `group:"Load" xor:"length" placeholder:"10m" help:"Length of each round instead."`
	Rounds       int            `group:"Load" default:"3" help:"Measured rounds."`
	Warmup       *time.Duration `group:"Load" placeholder:"1m" help:"Unmeasured load before the first round; shorter for short rounds."`
	QuietGap     *time.Duration `group:"Load" placeholder:"30s" help:"Rest after each round; shorter for short rounds."`
	Quick        bool           `group:"Load" help:"Rounds of 80s, which makes about five minutes in all."`
	ResponseMode string         `group:"Requests" default:"streaming" enum:"streaming,buffered" help:"streaming or buffered."`
	API          string         `group:"Requests" default:"chat" enum:"chat,completions,responses,messages,gemini,audio,speech" help:"One of ${enum}."`
	Model        string         `group:"Requests" placeholder:"NAME" help:"Model to ask for. Needed with --url."`
	Prompt       string         `group:"Requests" default:"Tell me a long story." help:"What to ask."`
	MaxTokens    int            `group:"Requests" default:"64" help:"Limit on a real model's answer."`
	Header       []string       `group:"Requests" sep:"none" placeholder:"'NAME: VALUE'" help:"Send this header too; repeatable. It stays out of the results."`
	Timeout      time.Duration  `group:"Requests" default:"5m" help:"Time limit for one request."`
	Reuse        bool           `group:"Requests" default:"true" negatable:"" help:"Keep connections for later requests."`

	Results resultFlags `group:"Results" embed:""`

	URL        string `group:"Your own gateway" placeholder:"URL" help:"Drive this gateway instead of starting one."`
	MetricsURL string `group:"Your own gateway" placeholder:"URL" help:"The /metrics of its ssetap."`
	PprofURL   string `group:"Your own gateway" placeholder:"URL" help:"That ssetap's --debug-listen, for heap profiles."`

	EnvoyConfig string    `group:"The built-in gateway" default:"observing" help:"observing, inline, or the path of a bootstrap that uses their ports."`
	TapFlag     []string  `group:"The built-in gateway" sep:"none" placeholder:"FLAG" help:"Pass this to ssetap serve, as in --tap-flag=--stall-after=2s; repeatable."`
	Mock        mockFlags `group:"The built-in gateway" embed:""`
}

func or[T any](given *T, otherwise T) T {
	if given != nil {
		return *given
	}
	return otherwise
}

func (c *runCommand) plan() results.Plan {
	p := results.Plan{
		GatewayURL: c.URL, MetricsURL: c.MetricsURL, PprofURL: c.PprofURL, Model: c.Model, API: c.API, Quick: c.Quick,
		Streaming: c.ResponseMode == results.Streaming, Reuse: c.Reuse, Rounds: c.Rounds, Rate: or(c.Rate, 0), Requests: or(c.Requests, 0),
	}
	if p.Model == "" {
		p.Model = "mock"
	}
	if c.Rate == nil {
		p.Concurrency = or(c.Concurrency, 100)
	}
	switch {
	case c.Requests != nil:
	case c.Quick:
		p.RoundDuration = or(c.Duration, 80*time.Second)
	default:
		p.RoundDuration = or(c.Duration, 10*time.Minute)
	}
	p.WarmupDuration = or(c.Warmup, min(max(p.RoundDuration/10, time.Second), time.Minute))
	p.QuietGap = or(c.QuietGap, min(max(p.RoundDuration/20, time.Second), 30*time.Second))
	return p
}

// checkTarget refuses flags that the chosen gateway would ignore.
func (c *runCommand) checkTarget(parsed *kong.Context) error {
	if c.URL == "" {
		if c.PprofURL != "" {
			return errors.New("--pprof-url is only for a gateway named by --url")
		}
		return nil
	}
	builtIn := func(p *kong.Path) bool {
		return p.Flag != nil && p.Flag.Group != nil && p.Flag.Group.Key == "The built-in gateway"
	}
	if i := slices.IndexFunc(parsed.Path, builtIn); i >= 0 {
		return fmt.Errorf("--%s is for the built-in gateway, and has no effect with --url", parsed.Path[i].Flag.Name)
	}
	if c.Model == "" && c.MetricsURL != "" {
		return errors.New("--url needs --model, the model to ask the gateway for")
	}
	return nil
}

func (c *runCommand) Run(ctx context.Context, parsed *kong.Context, to console) error {
	if err := c.checkTarget(parsed); err != nil {
		return err
	}
	header := http.Header{}
	for _, line := range c.Header {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("--header takes 'NAME: VALUE', on one line")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	options, err := c.Results.options(c.plan(), to)
	if err != nil {
		return err
	}
	summary, err := run.Run(ctx, run.LoadOptions{
		Options: options, Prompt: c.Prompt, MaxTokens: c.MaxTokens, Header: header, Timeout: c.Timeout,
		Stack: gateway.StackOptions{Mock: c.Mock.config(), EnvoyConfig: c.EnvoyConfig, TapFlags: c.TapFlag},
	})
	return conclude(summary, err, to)
}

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
