package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/testkit"
)

const (
	word   = `data: {"model":"m","choices":[{"delta":{"content":"héllo"}}]}` + "\n\n"
	answer = word + word + "data: [DONE]\n\n"
	head   = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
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
	for args, want := range map[string]string{
		"serve --lisen x":                                 "unknown flag --lisen",
		"serve --listen 9702":                             "--listen 9702: address 9702: missing port",
		"serve --listen unix:" + junk:                     "address already in use",
		"serve --metrics-listen " + taken.Addr().String(): "--metrics-listen " + taken.Addr().String() + ": bind: address already in use",
		"serve --max-held-bytes lots":                     `--max-held-bytes: "lots" is not a positive size`,
		"serve --max-frame-bytes 0":                       "not a positive size",
		"serve --max-streams 0":                           "--max-streams must be more than 0",
		"serve --stall-after 10":                          "--stall-after",
		"serve --label model=request:x":                   "the name model is reserved",
		"serve --skip-header x=1":                         "with no value",
		"serve --records " + junk + "/records":            "--records: open",
		"serve --tls-cert " + junk:                        "go together",
		"serve --tls-cert " + junk + " --tls-key " + junk: "--tls-cert and --tls-key: tls: failed to find any PEM data",
		"inspect " + junk + ".absent":                     "no such file",
		"inspect " + filepath.Dir(junk):                   "is a directory",
		"inspect " + file(t, ""):                          "the input is empty",
		"inspect --content-encoding lzma " + junk:         "not one of gzip",
		"check " + junk:                                   junk + ": ",
	} {
		status, _, log := ssetap(t.Context(), nil, strings.Fields(args)...)
		if status != 2 || strings.Count(log, "\n") != 1 || !strings.Contains(log, want) {
			t.Errorf("ssetap %s: status %d and %q, want 2 and %q", args, status, log, want)
		}
	}
	if content, _ := os.ReadFile(junk); string(content) != "junk" {
		t.Error("--listen replaced a file with its socket")
	}
}

func TestHelp(t *testing.T) {
	if status, _, log := ssetap(t.Context(), nil); status != 2 || !strings.Contains(log, "Usage: ssetap <command>") {
		t.Errorf("with no arguments: status %d and %q", status, log)
	}
	if status, out, _ := ssetap(t.Context(), nil, "help", "serve"); status != 0 || !strings.Contains(out, "SSETAP_LISTEN") {
		t.Errorf("help serve: status %d and %q", status, out)
	}
}

func TestCheck(t *testing.T) {
	for config, want := range map[string]int{envoy.Observing: 0, strings.Replace(envoy.Observing, "failure_mode_allow: true", "", 1): 1} {
		if status, out, _ := ssetap(t.Context(), strings.NewReader(config), "check", "-"); status != want {
			t.Errorf("status %d, want %d:\n%s", status, want, out)
		}
	}
}

func inspectJSON(t *testing.T, in io.Reader, args ...string) (status int, record map[string]any) {
	t.Helper()
	status, out, log := ssetap(t.Context(), in, append([]string{"inspect", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &record); err != nil {
		t.Fatalf("%v: %s%s", err, out, log)
	}
	return status, record
}

func TestInspectTakesCapturesAsPeopleSaveThem(t *testing.T) {
	windows := strings.ReplaceAll(strings.ReplaceAll(head, "\r", "")+answer, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		return text
	}
	packed := func(coding string) string { return string(bytes.Join(testkit.Compress(coding, []byte(answer)), nil)) }
	encoded := func(coding string) string {
		return strings.Replace(head, "\r\n", "\r\ncontent-encoding: "+coding+"\r\n", 1)
	}
	for name, capture := range map[string]string{
		"a body":               answer,
		"curl -i":              head + answer,
		"HTTP/2":               "HTTP/2 200 \r\ncontent-type: text/event-stream\r\n\r\n" + answer,
		"through a proxy":      "HTTP/1.1 200 Connection established\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + head + answer,
		"after a redirect":     "HTTP/1.1 307 Moved\r\ncontent-type: text/html\r\n\r\n" + head + answer,
		"a BOM":                "\xef\xbb\xbf" + answer,
		"a BOM and headers":    "\xef\xbb\xbf" + windows,
		"PowerShell":           utf16(unicode.LittleEndian),
		"big-endian UTF-16":    utf16(unicode.BigEndian),
		"still compressed":     encoded("br") + packed("br"),
		"curl --compressed -i": encoded("gzip") + answer,
		"gzip with no header":  packed("gzip"),
	} {
		status, r := inspectJSON(t, nil, file(t, capture))
		if status != 0 || r["frames"] != 3.0 || r["output_frames"] != 2.0 || r["model"] != "m" || r["first_frame_s"] != nil || r["started_at"] != nil {
			t.Errorf("%s: status %d and %v", name, status, r)
		}
	}
}

func TestInspectVerdicts(t *testing.T) {
	for capture, want := range map[string][]string{
		word:                               {"truncated: the body ended before the stream did", "malformed     none"},
		word + "data: " + answer:           {"complete", "1 double_prefix", "frame 2, at byte 64", `data: xxxx: {"xxxxx":"x"`},
		"HTTP/1.1 429 Too Many\r\n\r\n{}":  {"http_error", "429"},
		"HTTP/1.1 200 OK\r\n\r\n{\"a\":1}": {"not_stream"},
		"<html></html>":                    {"not_sse"},
	} {
		status, out, _ := ssetap(t.Context(), nil, "inspect", file(t, capture))
		for _, part := range want {
			if status != 1 || !strings.Contains(out, part) || strings.Contains(out, "héllo") {
				t.Errorf("status %d, want 1 and %q in:\n%s", status, part, out)
			}
		}
	}
}

func TestInspectTimesAPipe(t *testing.T) {
	_, r := inspectJSON(t, strings.NewReader(answer), "--chunk-bytes", "10", "-")
	if r["first_frame_s"] == nil || r["inter_frame_max_s"] == nil || r["headers_s"] != nil || r["chunks"] != float64((len(answer)+9)/10) {
		t.Error(r)
	}
}

func TestInspectReportsWhenInterrupted(t *testing.T) {
	in, out := io.Pipe()
	defer out.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		io.WriteString(out, word)
		interrupt()
	}()
	if status, report, _ := ssetap(ctx, in, "inspect", "-"); status != 1 || !strings.Contains(report, "aborted") {
		t.Errorf("status %d:\n%s", status, report)
	}
}
