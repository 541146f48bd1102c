package envoy

import (
	"strings"
	"testing"
)

// settings returns the lines of a configuration that are not comments, without their indentation.
func settings(config string) (lines []string) {
	for line := range strings.Lines(config) {
		line = strings.TrimSpace(line)
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

// expectWithin checks that whole has each line of part, in order.
func expectWithin(t *testing.T, part, whole []string) {
	t.Helper()
	for _, line := range whole {
		if len(part) > 0 && part[0] == line {
			part = part[1:]
		}
	}
	if len(part) > 0 {
		t.Errorf("the copy has fallen behind at %q", part[0])
	}
}

func TestTheCopiesKeepInStepWithTheObservingBootstrap(t *testing.T) {
	expectWithin(t, settings(Observing), settings(Stamped))
	asInline := strings.NewReplacer("observability_mode: true", "#", "request_body_mode: STREAMED", "#")
	expectWithin(t, settings(asInline.Replace(Observing)), settings(Inline))

	_, filter, _ := strings.Cut(Observing, "observability_mode:")
	filter, _, _ = strings.Cut(filter, "\n          - name: envoy.filters.http.router")
	expectWithin(t, settings("observability_mode:"+filter), settings(BackendFilter))
}
