// Package check tests the checker's advice against real Envoy.
package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/rig"
)

const clean = "0 traps, 0 notes.\n"

func check(t *testing.T, config string) (report string, traps int) {
	t.Helper()
	var out strings.Builder
	traps, err := envoy.Check([]byte(config), &out)
	harness.Must(t, err)
	return out.String(), traps
}

func TestFollowingTheAdviceOnceIsEnough(t *testing.T) {
	for _, name := range []string{"bare.yaml", "careless.yaml"} {
		t.Run(name, func(t *testing.T) {
			config, err := os.ReadFile(filepath.Join("testdata", name))
			harness.Must(t, err)
			repairAndValidate(t, string(config))
		})
	}
}

func TestAdviceOnWhatSemanticRouterWrites(t *testing.T) {
	if _, err := exec.LookPath("vllm-sr"); err != nil {
		t.Skip("skipped: needs vllm-sr on PATH (pip install vllm-sr)")
	}
	dir := t.TempDir()
	var config []byte
	for _, subcommand := range []string{"init", "envoy"} {
		cmd := exec.Command("vllm-sr", "config", subcommand)
		cmd.Dir = dir
		var err error
		config, err = cmd.Output()
		harness.Must(t, err)
	}
	// Envoy opens its log files even to validate.
	repairAndValidate(t, strings.ReplaceAll(string(config), "/var/log", dir))
}

func repairAndValidate(t *testing.T, config string) {
	t.Helper()
	report, traps := check(t, config)
	if traps == 0 {
		t.Fatalf("no trap found:\n%s", report)
	}
	t.Log(report)
	repaired := follow(t, config, report)
	if again, _ := check(t, repaired); again != clean {
		t.Errorf("after following the advice:\n%s", again)
	}
	path := filepath.Join(t.TempDir(), "envoy.yaml")
	harness.Must(t, os.WriteFile(path, []byte(repaired), 0o600))
	if out, err := exec.Command(harness.EnvoyBinary(t), "--mode", "validate", "--config-path", path).CombinedOutput(); err != nil {
		t.Errorf("Envoy refuses the result: %v\n%s", err, out)
	}
}

func TestDumpsOfARunningEnvoy(t *testing.T) {
	dump := func(form harness.Form) string {
		nobody, err := rig.FreeAddress()
		harness.Must(t, err)
		e := harness.StartEnvoy(t, rig.EnvoyOptions{Config: form.Config, Backend: nobody, Tap: nobody})
		text, err := rig.Get(t.Context(), e.AdminURL+"/config_dump")
		harness.Must(t, err)
		return text
	}
	if report, _ := check(t, dump(harness.Observing)); report != clean {
		t.Errorf("the shipped bootstrap:\n%s", report)
	}
	report, traps := check(t, dump(harness.Observing.With(t, "failure_mode_allow: true", "failure_mode_allow: false")))
	if traps != 1 || !strings.Contains(report, ".failure_mode_allow") {
		t.Errorf("failing closed:\n%s", report)
	}
}
