package run

import (
	"errors"
	"fmt"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
)

const (
	maxRounds         = 1000
	maxRate           = 100_000
	minSampleInterval = 10 * time.Millisecond
)

func (o Options) validate() error {
	for flag, address := range map[string]string{"--url": o.GatewayURL, "--metrics-url": o.MetricsURL, "--pprof-url": o.PprofURL} {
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
	}
	for _, g := range o.Gates {
		if err := g.Possible(o.Plan); err != nil {
			return err
		}
	}
	return nil
}

func (o LoadOptions) validate() error {
	switch {
	case !(o.Rate >= 0 && o.Rate <= maxRate):
		return fmt.Errorf("--rate must be above 0 and at most %d", maxRate)
	case o.Rate == 0 && (o.Concurrency < 1 || o.Concurrency > load.MaxInFlight):
		return fmt.Errorf("--concurrency must be between 1 and %d, or --rate above 0", load.MaxInFlight)
	case o.Requests < 0 || o.Requests == 0 && o.RoundDuration <= 0:
		return errors.New("a round needs --requests or --duration above 0")
	case o.Timeout <= 0:
		return errors.New("--timeout must be above 0")
	case o.MaxTokens < 1:
		return errors.New("--max-tokens must be above 0")
	case (o.GatewayURL == "") != (o.MetricsURL == ""):
		return errors.New("--url and --metrics-url go together: the gateway, and the /metrics of the ssetap beside it")
	}
	return nil
}
