package compat

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// The release's own bootstraps, in a real Envoy, must get the same series and record fields out of today's tap.
func TestSeriesAndRecordFields(t *testing.T) {
	for _, name := range []string{"envoy", "envoy-inline"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			envoy, tap := harness.Start(t, harness.Form{Name: name, Config: frozen(t, name+".yaml")}, startMock(t),
				"--stall-after=300ms", "--genai-provider=mock", "--label=team=request::method")
			requests := everyKindOfRequest()
			sent := 0
			// The traffic is repeated if need be, because a tap that a busy machine paused leaves times out.
			harness.Eventually(t, func() error {
				for _, r := range requests {
					r.send(t, envoy.URL)
				}
				sent += len(requests) - 1 // The response that is no stream has no record.
				fields := facts{}
				for _, record := range tap.Records(sent) {
					fields.addJSON("record", map[string]any(record))
				}
				// Whether these appear depends on timing. The stored records hold them.
				delete(fields, "record.tap_pause_s is float64")
				delete(fields, "record.evidence[].chunk_boundaries[] is float64")
				return errors.Join(
					seriesOf(tap.Metrics()).holdFrozen("series.txt"),
					fields.holdFrozen("fields.txt"))
			})
		})
	}
}

// enumerations are the labels and record fields whose values queries match on.
var enumerations = strings.Fields(`outcome reason cause kind limit type dialect skipped abort_cause route team
	gen_ai_operation_name gen_ai_token_type`)

func seriesOf(scrape gateway.Metrics) facts {
	fromLibrary := []string{"go_goroutines", "process_cpu_seconds_total", "process_resident_memory_bytes"}
	series := facts{}
	for name, family := range scrape {
		own := strings.HasPrefix(name, "ssetap_") || strings.HasPrefix(name, "gen_ai_")
		if !own && !slices.Contains(fromLibrary, name) {
			continue
		}
		series.add("%s is a %s", name, family.GetType())
		for _, one := range family.GetMetric() {
			for _, label := range one.GetLabel() {
				series.add("%s has the label %s", name, label.GetName())
				if slices.Contains(enumerations, label.GetName()) {
					series.add("%s has %s=%q", name, label.GetName(), label.GetValue())
				}
			}
			for _, bucket := range one.GetHistogram().GetBucket() {
				// The last bucket is only written out when it carries an exemplar.
				if !math.IsInf(bucket.GetUpperBound(), 1) {
					series.add("%s has le=%v", name, bucket.GetUpperBound())
				}
			}
			if one.GetHistogram().GetZeroThreshold() > 0 {
				series.add("%s is native", name)
			}
		}
	}
	return series
}

// addJSON adds the path and type of every value within a decoded JSON value.
func (f facts) addJSON(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			f.addJSON(path+"."+key, member)
			if slices.Contains(enumerations, key) {
				f.add("%s.%s can be %v", path, key, member)
			}
		}
	case []any:
		for _, element := range value {
			f.addJSON(path+"[]", element)
		}
	default:
		f.add("%s is %T", path, value)
	}
}
