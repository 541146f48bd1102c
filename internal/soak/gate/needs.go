package gate

import (
	"github.com/ssetap/ssetap/internal/soak/baseline"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// Setup is what is known of a soak before it starts.
type Setup struct {
	Plan         results.Plan
	HasClient    bool // It is a run, not a watch.
	HasTap       bool
	AsksForSound bool             // Some requests of the run are for a spoken answer.
	Baseline     *results.Results // Nil without --baseline.
}

func (s Setup) isRamp() bool { return len(s.Plan.Ramp.Loads) > 0 }

// need says what a setup lacks for some measure, as the rest of a sentence about its gate, or else returns "".
type need func(Setup) string

func unless(met func(Setup) bool, lack string) need {
	return func(s Setup) string {
		if met(s) {
			return ""
		}
		return lack
	}
}

var (
	needsStreams = unless(func(s Setup) bool { return s.Plan.Streaming }, "needs --response-mode streaming")
	needsSound   = unless(func(s Setup) bool { return s.AsksForSound || !s.HasClient },
		"needs spoken answers: --api audio, speech or realtime")
	needsTap     = unless(func(s Setup) bool { return s.HasTap }, "is measured by ssetap, so it needs --metrics-url")
	needsGateway = unless(func(s Setup) bool { return s.Plan.GatewayMetricsURL != "" }, "needs --gateway-metrics-url")
	needsScrapes = unless(func(s Setup) bool { return s.HasTap || s.Plan.GatewayMetricsURL != "" },
		"needs --metrics-url or --gateway-metrics-url")
	needsSLO    = unless(func(s Setup) bool { return len(s.Plan.SLO) > 0 || !s.HasClient }, "needs --slo")
	needsRamp   = unless(Setup.isRamp, "needs --ramp")
	needsRounds = unless(func(s Setup) bool { return s.Plan.Rounds >= 2 },
		"compares rounds, so it needs --rounds 2 or more")
	needsOneLoad = unless(func(s Setup) bool { return !s.isRamp() },
		"compares rounds under the same load, so it does not go with --ramp")
)

func needsBaseline(s Setup) string {
	if s.Baseline == nil {
		return "needs --baseline"
	}
	if why := baseline.Incomparable(s.Plan, &s.Baseline.Summary); why != "" {
		return "cannot be measured against " + s.Baseline.Dir + ": " + why
	}
	return ""
}
