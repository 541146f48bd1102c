// Package check tests the checker's advice against real Envoy.
package check

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func write(t *testing.T, config string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "envoy.yaml")
	harness.Must(t, os.WriteFile(path, []byte(config), 0o600))
	return path
}

// run runs `ssetap check` on a configuration, and returns its output, its standard error and its exit status.
func run(t *testing.T, config string, flags ...string) (out, log string, status int) {
	t.Helper()
	cmd := exec.Command(harness.Command(t, "ssetap"), append([]string{"check", write(t, config)}, flags...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(stdout), stderr.String(), cmd.ProcessState.ExitCode()
}

// ids returns the ids of the findings, but for the notes on what cannot be fixed, which every tap gets.
func ids(t *testing.T, config string) string {
	t.Helper()
	out, _, _ := run(t, config, "--json", "--ignore=slow-reader,starved-envoy")
	var report envoycheck.Report
	harness.Must(t, json.Unmarshal([]byte(out), &report))
	var found []string
	for _, f := range report.Findings {
		if !f.Ignored {
			found = append(found, f.ID)
		}
	}
	return strings.Join(found, " ")
}

// fix returns the output of --fix, which must leave no trap.
func fix(t *testing.T, config string, flags ...string) string {
	t.Helper()
	fixed, log, status := run(t, config, append(flags, "--fix")...)
	if status != 0 {
		t.Fatalf("status %d:\n%s", status, log)
	}
	return fixed
}

func validate(t *testing.T, config string) {
	t.Helper()
	cmd := exec.Command(harness.EnvoyBinary(t), "--mode", "validate", "--config-path", write(t, config))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("Envoy refuses the result: %v\n%s\n%s", err, out, config)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(text)
}

func TestAFileThatCannotBeCheckedGetsOneLine(t *testing.T) {
	_, report, status := run(t, "apiVersion: v1\nkind: ConfigMap")
	if status != 2 || strings.Count(report, "\n") != 1 || !strings.Contains(report, "ConfigMap") {
		t.Errorf("status %d:\n%s", status, report)
	}
}

func TestFollowingTheAdviceOnceIsEnough(t *testing.T) {
	for _, name := range []string{"bare.yaml", "careless.yaml"} {
		t.Run(name, func(t *testing.T) {
			repairAndValidate(t, read(t, filepath.Join("testdata", name)))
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

// repairAndValidate mends a configuration twice over: by hand as the report says, notes included, and with --fix.
func repairAndValidate(t *testing.T, config string) {
	t.Helper()
	report, _, status := run(t, config)
	if status != 1 {
		t.Fatalf("no trap found:\n%s", report)
	}
	repaired := follow(t, config, report)
	if left := ids(t, repaired); left != "" {
		t.Errorf("after following this advice, %s is left:\n%s", left, report)
	}
	validate(t, repaired)
	validate(t, fix(t, config))
}

func TestOneCommandAddsAWorkingTap(t *testing.T) {
	t.Parallel()
	config := read(t, filepath.Join(harness.Root(), "internal/tap/envoycheck/testdata/gateway.yaml"))
	validate(t, fix(t, config, "--tap-address=unix:/run/ssetap.sock"))
	validate(t, fix(t, config, "--tap-address=localhost:9702"))

	e, tap := start(t, fix(t, config), answer(func(*http.Request) {}))
	if body := chat(t, e, nil); body != firstEvent+lastEvent {
		t.Errorf("the client got %q", body)
	}
	tap.Records(1)[0].Expect(t, harness.Record{"outcome": "complete", "route": "chat"})
}

func TestFixAddsWhatNamesAFailedAttempt(t *testing.T) {
	t.Parallel()
	config := harness.Form{Config: read(t, filepath.Join(harness.Root(), "internal/tap/envoycheck/testdata/gateway.yaml"))}.
		With(t, "timeout: 0s}", "timeout: 0s, retry_policy: {retry_on: 5xx}}").Config
	var attempts atomic.Int64
	e, tap := start(t, fix(t, config), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if attempts.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		answer(func(*http.Request) {})(w, r)
	}))
	chat(t, e, nil)
	r := tap.Records(1)[0]
	r.Expect(t, harness.Record{"state": "ok", "attempts": 2})
	if failed := fmt.Sprint(r["failed_attempts"]); !strings.Contains(failed, "status:503") || r["retry_wait_s"] == nil {
		t.Errorf("the first attempt is not told of: %v", r)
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
	for want, form := range map[string]harness.Form{
		"":            {Config: envoy.Stamped},
		"fail-closed": harness.Observing.With(t, "failure_mode_allow: true", "failure_mode_allow: false"),
	} {
		if got := ids(t, dump(form)); got != want {
			t.Errorf("found %q, want %q", got, want)
		}
	}
}
