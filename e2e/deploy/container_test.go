package deploy

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

var fixedPort = regexp.MustCompile(`=[\d.]*:970[23]$`)

func TestTheTapTakesEachContainersArgumentsAndAnswersItsProbes(t *testing.T) {
	for name, container := range map[string]func(*testing.T) any{
		"chart": func(t *testing.T) any {
			need(t, "helm")
			deployment := run(t, "helm", "template", chart, image, "--show-only=templates/deployment.yaml")
			return at(documents(t, deployment), 0, "spec", "template", "spec", "containers", 0)
		},
		"sidecar": func(t *testing.T) any {
			patch := documents(t, read(t, example("kubernetes/sidecar.yaml")))
			return at(patch, 0, "spec", "template", "spec", "initContainers", 0)
		},
		"compose": func(t *testing.T) any {
			compose := documents(t, read(t, example("compose/compose.yaml")))
			return object{"args": at(compose, 0, "services", "ssetap", "command")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			container := container(t)
			expect(t, "serve", container, "args", 0)
			var flags []string
			for _, arg := range list(at(container, "args"))[1:] {
				flags = append(flags, fixedPort.ReplaceAllString(arg.(string), "=127.0.0.1:0"))
			}
			tap := harness.StartTap(t, gateway.TapOptions{Args: flags})
			for _, probe := range []string{"readinessProbe", "livenessProbe"} {
				path, ok := at(container, probe, "httpGet", "path").(string)
				if ok {
					_, err := gateway.Get(t.Context(), strings.TrimSuffix(tap.MetricsURL, "/metrics")+path)
					harness.Must(t, err)
				}
			}
		})
	}
}
