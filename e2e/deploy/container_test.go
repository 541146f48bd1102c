package deploy

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestTheTapTakesEachContainersArgumentsAndAnswersItsProbes(t *testing.T) {
	for name, container := range map[string]func(*testing.T) any{
		"chart": func(t *testing.T) any {
			need(t, "helm")
			deployment := run(t, "helm", "template", chart, image, "--show-only=templates/deployment.yaml")
			return at(documents(t, deployment), 0, "spec", "template", "spec", "containers", 0)
		},
		"sidecar": func(t *testing.T) any {
			return at(documents(t, read(t, example("kubernetes/sidecar.yaml"))), 0, "spec", "template", "spec", "initContainers", 0)
		},
		"compose": func(t *testing.T) any {
			return object{"args": at(documents(t, read(t, example("compose/compose.yaml"))), 0, "services", "ssetap", "command")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			container := container(t)
			expect(t, "serve", container, "args", 0)
			var flags []string
			for _, arg := range list(at(container, "args"))[1:] {
				flags = append(flags, regexp.MustCompile(`=[\d.]*:970[23]$`).ReplaceAllString(arg.(string), "=127.0.0.1:0"))
			}
			tap := harness.StartTap(t, gateway.TapOptions{Args: flags})
			for _, probe := range []string{"readinessProbe", "livenessProbe"} {
				if path, ok := at(container, probe, "httpGet", "path").(string); ok {
					_, err := gateway.Get(t.Context(), strings.TrimSuffix(tap.MetricsURL, "/metrics")+path)
					harness.Must(t, err)
				}
			}
		})
	}
}
