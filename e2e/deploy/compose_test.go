package deploy

import (
	"os"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

func TestComposeReadsItsFileAndEveryMountExists(t *testing.T) {
	need(t, "docker-compose")
	project := documents(t, run(t, "docker-compose", "--file", example("compose/compose.yaml"), "config"))[0]
	paths := []any{at(project, "services", "ssetap", "build", "context").(string) + "/Dockerfile"}
	for name, service := range at(project, "services").(object) {
		for _, volume := range list(at(service, "volumes")) {
			paths = append(paths, at(volume, "source"))
		}
		for _, port := range list(at(service, "ports")) {
			if at(port, "host_ip") != "127.0.0.1" {
				t.Errorf("%s publishes a port beyond loopback: %v", name, port)
			}
		}
	}
	for _, path := range paths {
		if _, err := os.Stat(path.(string)); err != nil {
			t.Error(err)
		}
	}
}

func TestPrometheusAcceptsComposesConfiguration(t *testing.T) {
	run(t, "promtool", "check", "config", example("compose/prometheus.yaml"))
}

func TestTheMockTakesComposesArguments(t *testing.T) {
	address := freeAddress(t)
	var args []string
	for _, arg := range list(at(documents(t, read(t, example("compose/compose.yaml"))), 0, "services", "mock", "command"))[3:] {
		args = append(args, strings.Replace(arg.(string), ":8000", address, 1))
	}
	mock := start(t, harness.Command(t, "ssesoak"), args...)
	harness.Must(t, mock.Await(t.Context(), "listen", func() bool { return strings.Contains(mock.Output(), address) }))
}

func TestEnvoyRunsComposesBootstrap(t *testing.T) {
	config := read(t, example("compose/envoy.yaml"))
	expectNoFindings(t, config)
	onLoopback := strings.NewReplacer("address: mock,", "address: 127.0.0.1,", "address: ssetap,", "address: 127.0.0.1,", "0.0.0.0", "127.0.0.1")
	expectObserved(t, onLoopback.Replace(config))
}
