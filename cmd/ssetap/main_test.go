package main

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
)

func ssetap(ctx context.Context, in io.Reader, args ...string) (status int, out, log string) {
	var stdout, stderr bytes.Buffer
	status = run(ctx, args, console{in, &stdout, &stderr})
	return status, stdout.String(), stderr.String()
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMistakesGetOneClearLine(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	t.Setenv("SSETAP_LISTEN", "127.0.0.1:0")
	t.Setenv("SSETAP_METRICS_LISTEN", "127.0.0.1:0")
	t.Setenv("SSETAP_MAX_LABEL_SETS", "") // As good as unset.
	junk := file(t, "junk")
	busy := taken.Addr().String()
	for args, want := range map[string]string{
		"serve --lisen x":                                 "unknown flag --lisen",
		"serve --listen 9702":                             "--listen 9702: address 9702: missing port",
		"serve --listen unix:" + junk:                     "address already in use",
		"serve --metrics-listen " + busy:                  "--metrics-listen " + busy + ": bind: address already in use",
		"serve --max-held-bytes lots":                     `--max-held-bytes: "lots" is not a positive size`,
		"serve --max-frame-bytes 0":                       "not a positive size",
		"serve --max-streams 0":                           "--max-streams must be more than 0",
		"serve --stall-after 10":                          "--stall-after",
		"serve --label model=request:x":                   "the name model is reserved",
		"serve --field a=request:x-api-key":               `--field "a=request:x-api-key": x-api-key may hold a credential`,
		"serve --slo ttft=2s":                             "--slo",
		"serve --max-label-values=-1":                     "--max-label-values must not be negative",
		"serve --skip-header x=1":                         "with no value",
		"serve --records " + junk + "/records":            "--records: open",
		"serve --tls-cert " + junk:                        "go together",
		"serve --tls-cert " + junk + " --tls-key " + junk: "--tls-key: tls: failed to find any PEM data",
		"inspect " + junk + ".absent":                     "no such file",
		"inspect " + filepath.Dir(junk):                   "is a directory",
		"inspect " + file(t, ""):                          "the input is empty",
		"inspect --content-encoding lzma " + junk:         "not one of gzip",
		"inspect --ignore-defect typo " + junk:            "the kinds are [tool_arguments",
		"check " + junk:                                   junk + ": ",
	} {
		status, _, log := ssetap(t.Context(), nil, strings.Fields(args)...)
		if status != 2 || strings.Count(log, "\n") != 1 || !strings.Contains(log, want) {
			t.Errorf("ssetap %s: status %d and %q, want 2 and %q", args, status, log, want)
		}
	}
	content, _ := os.ReadFile(junk)
	if string(content) != "junk" {
		t.Error("--listen replaced a file with its socket")
	}
}

func TestHelp(t *testing.T) {
	status, _, log := ssetap(t.Context(), nil)
	if status != 2 || !strings.Contains(log, "Usage: ssetap <command>") {
		t.Errorf("with no arguments: status %d and %q", status, log)
	}
	status, out, _ := ssetap(t.Context(), nil, "help", "serve")
	if status != 0 || !strings.Contains(out, "SSETAP_LISTEN") {
		t.Errorf("help serve: status %d and %q", status, out)
	}
}

func TestCheck(t *testing.T) {
	failClosed := strings.Replace(envoy.Observing, "failure_mode_allow: true", "", 1)
	for config, want := range map[string]int{envoy.Observing: 0, failClosed: 1} {
		status, out, _ := ssetap(t.Context(), strings.NewReader(config), "check", "-")
		if status != want {
			t.Errorf("status %d, want %d:\n%s", status, want, out)
		}
	}
}
