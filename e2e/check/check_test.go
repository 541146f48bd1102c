// Package check tests the checker's advice against real Envoy.
package check

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

const clean = "0 traps, 0 notes.\n"

func write(t *testing.T, config string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "envoy.yaml")
	harness.Must(t, os.WriteFile(path, []byte(config), 0o600))
	return path
}

// check runs `ssetap check`, and returns all that it prints and its exit status.
func check(t *testing.T, config string) (report string, status int) {
	t.Helper()
	cmd := exec.Command(harness.Command(t, "ssetap"), "check", write(t, config))
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func TestAFileThatCannotBeCheckedGetsOneLine(t *testing.T) {
	report, status := check(t, "apiVersion: v1\nkind: ConfigMap")
	if status != 2 || strings.Count(report, "\n") != 1 || !strings.Contains(report, "ConfigMap") {
		t.Errorf("status %d:\n%s", status, report)
	}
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
	report, status := check(t, config)
	if status != 1 {
		t.Fatalf("no trap found:\n%s", report)
	}
	t.Log(report)
	repaired := follow(t, config, report)
	if again, status := check(t, repaired); again != clean || status != 0 {
		t.Errorf("after following the advice:\n%s", again)
	}
	if out, err := exec.Command(harness.EnvoyBinary(t), "--mode", "validate", "--config-path", write(t, repaired)).CombinedOutput(); err != nil {
		t.Errorf("Envoy refuses the result: %v\n%s", err, out)
	}
}

func TestDumpsOfARunningEnvoy(t *testing.T) {
	dump := func(form harness.Form) string {
		nobody, err := gateway.FreeAddress()
		harness.Must(t, err)
		e := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: nobody, Tap: nobody})
		text, err := gateway.Get(t.Context(), e.AdminURL+"/config_dump")
		harness.Must(t, err)
		return text
	}
	if report, _ := check(t, dump(harness.Observing)); report != clean {
		t.Errorf("the shipped bootstrap:\n%s", report)
	}
	report, _ := check(t, dump(harness.Observing.With(t, "failure_mode_allow: true", "failure_mode_allow: false")))
	if !strings.Contains(report, "\n1 trap, 0 notes.") || !strings.Contains(report, ".failure_mode_allow") {
		t.Errorf("failing closed:\n%s", report)
	}
}
