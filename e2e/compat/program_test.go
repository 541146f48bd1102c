package compat

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestProgramOfAnotherModule(t *testing.T) {
	var output strings.Builder
	program := exec.Command(buildInAnotherModule(t))
	program.Stdout = &output
	addresses := serve(t, program, `grpc=(\S+) metrics=(\S+) ready=true open=0`)
	envoy := harness.StartEnvoy(t, gateway.EnvoyOptions{
		Config: frozen(t, "envoy.yaml"), Backend: startMock(t), Tap: addresses[0],
	})
	completed := regexp.MustCompile(`(?m)^ssetap_streams_total\{.*outcome="complete".*\} [1-9]`)
	harness.Eventually(t, func() error {
		request{path: chatPath, body: chatBody}.send(t, envoy.URL)
		_, page := get(t, "http://"+addresses[1])
		if !completed.MatchString(page) {
			return errors.New("the program counts no complete stream")
		}
		return nil
	})
	harness.Must(t, program.Process.Signal(os.Interrupt))
	harness.Must(t, program.Wait())
	for _, want := range []string{"parsed\ntraps: 0\ntraps: 0\n", `"outcome":"complete"`, "requests: 0\n"} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("the program did not print %q:\n%s", want, &output)
		}
	}
}
