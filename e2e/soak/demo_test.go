package soak

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestTheInstalledDemoRunsOutsideTheClone(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	install := exec.CommandContext(t.Context(), "go", "install", "./cmd/...")
	install.Dir, install.Env = harness.Root(), append(os.Environ(), "GOBIN="+bin)
	out, err := install.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	demo := exec.CommandContext(t.Context(), filepath.Join(bin, "ssesoak"), "demo")
	demo.Dir, demo.Env = t.TempDir(), []string{"ENVOY_BIN=" + harness.EnvoyBinary(t)}
	out, err = demo.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, row := range []string{
		`healthy +first frame +300.0 ms +[\d.]+ ms`, `inter-frame gap \(output\) +40.0 ms +[\d.]+ ms`,
		`frames +180 +180 `, `split +malformed frames +0 +0 `, `malformed +malformed frames +5 +5 `,
		`defects \(tool arguments\) +5 +5 `, `truncated streams +5 +5 `, `error streams +5 +5 `,
		`client-left +aborted streams +5 +5 `, `stalls +5 +5 `, `attempts at a dead replica +5 +5 `,
		`turns, half of them interrupted +10 +10 `,
		`audio duration +2000.0 ms +2000.0 ms`,
		`failed +30 +30 +30 .*cut-answer, dropped-call, model-down\n`, `gave_up +5 +5 +5 +model-hangs\n`,
		`damaged +10 +10 +10 `, `slow +10 +10 +10 `, `left +5 +5 +5 `, `unknown +0 +0 +0 `,
		`ok +35 +35 +35 .*thinking, retried, audio, voice-call\n`,
		// The report follows the table.
		`(?s)audio duration.*\$ ssetap report .*\nRequests +95, .*\n +model-down +5 +100% .*tool_arguments`,
	} {
		if !regexp.MustCompile(row).Match(out) {
			t.Errorf("no row %s in\n%s", row, out)
		}
	}
}

func TestTheDemoStaysUp(t *testing.T) {
	t.Parallel()
	c := start(t, "demo", "--keep")
	c.prints("Ctrl-C")
	printed := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(c.Output())[1:] }
	for pattern, want := range map[string]string{`Envoy admin +(\S+)`: "Envoy Admin", `Live page +(\S+)`: "ssetap"} {
		page, err := gateway.Get(t.Context(), printed(pattern)[0])
		if err != nil || !strings.Contains(page, want) {
			t.Errorf("%s: %v, and no %q in %.200q", pattern, err, want, page)
		}
	}

	curl := printed(`curl -N (\S+) -H 'content-type: (\S+)' -d '(.+)'`)
	response, err := http.Post(curl[0], curl[1], strings.NewReader(curl[2]))
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || !strings.HasSuffix(string(body), "data: [DONE]\n\n") {
		t.Errorf("the curl command's request got %v and %q", err, body)
	}
	harness.Must(t, c.Await(t.Context(), "count that stream", func() bool {
		metrics, _ := gateway.Scrape(t.Context(), printed(`Metrics +(\S+)`)[0])
		return metrics.Sum("ssetap_streams_total", "model", "mine", "outcome", "complete") == 1
	}))
	harness.Must(t, c.Signal(os.Interrupt))
	c.exits(0)
	_, err = os.Stat(printed(`Records +(\S+)`)[0])
	if !os.IsNotExist(err) {
		t.Errorf("the demo left its records behind: %v", err)
	}
}
