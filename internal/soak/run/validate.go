package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	maxRounds         = 1000
	maxRate           = 100_000
	minSampleInterval = 10 * time.Millisecond
)

func (o Options) validate() error {
	for flag, address := range map[string]string{
		"--url": o.GatewayURL, "--metrics-url": o.MetricsURL, "--pprof-url": o.PprofURL,
		"--gateway-metrics-url": o.GatewayMetricsURL, "--gateway-pprof-url": o.GatewayPprofURL,
	} {
		if _, err := load.ParseURL(address); address != "" && err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	switch {
	case o.Rounds < 1 || o.Rounds > maxRounds:
		return fmt.Errorf("--rounds must be between 1 and %d", maxRounds)
	case min(o.RoundDuration, o.WarmupDuration, o.QuietGap) < 0:
		return errors.New("--duration, --warmup and --quiet-gap cannot be negative")
	case o.SampleInterval < minSampleInterval:
		return fmt.Errorf("--sample-interval must be at least %v", minSampleInterval)
	case o.PprofURL != "" && o.MetricsURL == "":
		return errors.New("--pprof-url is ssetap's, and needs --metrics-url; the gateway's is --gateway-pprof-url")
	case o.GatewayPprofURL != "" && o.GatewayMetricsURL == "":
		return errors.New("--gateway-pprof-url needs --gateway-metrics-url")
	case sameFolder(o.Baseline, o.OutDir):
		return errors.New("--out is the --baseline, which the results would replace")
	}
	return nil
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

func (o LoadOptions) validate() error {
	for _, kind := range o.IgnoredDefects {
		if !slices.Contains(record.Defects(), record.Defect(kind)) {
			return fmt.Errorf("--ignore-defect: there is no defect %q; the defects are %v", kind, record.Defects())
		}
	}
	switch {
	case o.Timeout <= 0:
		return errors.New("--timeout must be above 0")
	case o.GatewayURL == "" && o.MetricsURL != "":
		return errors.New("--metrics-url needs --url, the gateway beside that ssetap")
	case len(o.apis()) > 1 && load.NamesOneAPI(o.GatewayURL):
		return fmt.Errorf("--url ends in the path of one API, but the requests are for %s: give the gateway's base URL",
			strings.Join(o.apis(), ", "))
	case o.Schedule != nil:
		return nil
	}
	return cmp.Or(o.validateShape(), o.validateSockets(), o.Traffic.Validate())
}

// apis returns those that the requests use.
func (o LoadOptions) apis() []string {
	if o.Schedule != nil {
		return o.Schedule.APIs()
	}
	return o.Traffic.APIs.Names()
}

func (o LoadOptions) validateShape() error {
	highest := o.at(len(o.Ramp.Loads))
	switch {
	case !(highest.Rate >= 0 && highest.Rate <= maxRate):
		return fmt.Errorf("--rate must be above 0 and at most %d", maxRate)
	case highest.Rate == 0 && (highest.Concurrency < 1 || highest.Concurrency > load.MaxInFlight):
		return fmt.Errorf("--concurrency must be between 1 and %d, or --rate above 0", load.MaxInFlight)
	case o.Poisson && highest.Rate == 0:
		return errors.New("--arrivals poisson needs --rate, or a ramp over rate")
	case o.Requests < 0 || o.Requests == 0 && o.RoundDuration <= 0:
		return errors.New("a round needs --requests or --duration above 0")
	case o.isRamp() && o.Requests > 0 && o.Requests < highest.Concurrency:
		return fmt.Errorf("with --requests %d, the ramp can never have %d open at once",
			o.Requests, highest.Concurrency)
	}
	return nil
}

func (o LoadOptions) validateSockets() error {
	hasSockets := slices.ContainsFunc(o.apis(), load.IsSocket)
	switch {
	case hasSockets && !o.Streaming:
		return errors.New("a socket always streams, so its API needs --response-mode streaming")
	case !hasSockets && (o.Workload.Turns > 1 || o.Workload.Compress):
		return errors.New("--turns and --compress need --api realtime or responses-socket")
	}
	return nil
}

func (o LoadOptions) objectives() (record.Objectives, error) {
	objectives, err := record.ParseObjectives(o.SLO...)
	for _, limit := range objectives {
		if limit.Route != "" {
			return nil, fmt.Errorf("--slo %s: the client does not know routes, so leave the route out", limit)
		}
		if !o.Streaming && limit.Name != record.LimitDuration {
			return nil, fmt.Errorf("--slo %s needs --response-mode streaming", limit)
		}
	}
	return objectives, err
}
