package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/report"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/run"
)

// resultFlags are shared by run and watch.
type resultFlags struct {
	Out            string        `placeholder:"DIR" help:"Folder for the results; soak-results/DATE-TIME by default."`
	Overwrite      bool          `help:"Replace earlier results in that folder."`
	SampleInterval time.Duration `default:"1s" help:"Time between scrapes."`
	Max            []string      `placeholder:"NAME=VALUE" help:"Exit with 1 if a measure is above this, as in first_output_p99=800ms, inter_frame_max=2s, bursts=0 or gateway_rss_growth=10%; repeatable."`
	Min            []string      `placeholder:"NAME=VALUE" help:"Exit with 1 if a measure is below this, as in success_rate=0.999, throughput=20 or slo_met=99%; repeatable."`
	Baseline       string        `placeholder:"DIR" help:"Exit with 1 if this soak is worse than these earlier results, by more than the spread of their rounds and --max regression (10% by default)."`

	GatewayMetricsURL string `placeholder:"URL" help:"The /metrics of a gateway written in Go, to follow its memory and goroutines."`
	GatewayPprofURL   string `placeholder:"URL" help:"Where that gateway serves /debug/pprof, for heap profiles."`
}

func datedFolder() string { return filepath.Join("soak-results", time.Now().Format("20060102-150405")) }

func (f resultFlags) options(plan results.Plan, to console) (run.Options, error) {
	plan.OutDir, plan.SampleInterval, plan.Baseline = cmp.Or(f.Out, datedFolder()), f.SampleInterval, f.Baseline
	plan.GatewayMetricsURL, plan.GatewayPprofURL = f.GatewayMetricsURL, f.GatewayPprofURL
	gates, err := gate.Parse(f.Max, f.Min)
	return run.Options{Plan: plan, Overwrite: f.Overwrite, Gates: gates, Log: to.log}, err
}

// conclude prints what a soak found, even one that ended in an error, and writes its report.
func conclude(summary *results.Summary, err error, to console) error {
	if summary == nil {
		return err
	}
	summary.Print(to.out)
	path, _, reportErr := report.Write(summary.Plan.OutDir, summary.Plan.Baseline)
	if reportErr == nil {
		_, _ = fmt.Fprintln(to.out, "Report:", path)
	}
	err = errors.Join(err, reportErr)
	if err == nil && !summary.Passed {
		return cli.ErrVerdict
	}
	return err
}
