package baseline

import (
	"testing"

	"github.com/ssetap/ssetap/internal/soak/results"
)

func TestUnlikeListsOnlySettingsThatBothRunsKnow(t *testing.T) {
	type env = map[string]string
	builtIn := &results.Results{Env: env{"envoy_config": "observing", "delay_ms": "50", "faults": ""}}
	for want, run := range map[string]env{
		``: builtIn.Env,
		`faults ("" in the baseline, "reset=1" here)`:             {"envoy_config": "observing", "faults": "reset=1"},
		`built-in gateway ("true" in the baseline, "false" here)`: {"envoy_config": "unknown", "delay_ms": "unknown"},
	} {
		if got := unlike(&results.Results{Env: run}, builtIn); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
