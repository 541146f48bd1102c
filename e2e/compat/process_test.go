package compat

import (
	"bufio"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

// execute runs ssetap or ssesoak to its end, and returns all that it printed and its exit status.
func execute(t *testing.T, input, program string, args ...string) (output string, status int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), harness.Command(t, program), args...)
	cmd.Stdin = strings.NewReader(input)
	printed, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(printed), cmd.ProcessState.ExitCode()
}

// serve runs a program until the test ends. It waits for a line on the standard error that matches the pattern, and
// returns the pattern's groups.
func serve(t *testing.T, cmd *exec.Cmd, pattern string) []string {
	t.Helper()
	log, err := cmd.StderrPipe()
	harness.Must(t, err)
	harness.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	wanted := regexp.MustCompile(pattern)
	var printed []string
	lines := bufio.NewScanner(log)
	for lines.Scan() {
		printed = append(printed, lines.Text())
		groups := wanted.FindStringSubmatch(lines.Text())
		if groups != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return groups[1:]
		}
	}
	t.Fatalf("%s ended without printing %q: %q", cmd, pattern, printed)
	return nil
}

// startMock runs a fast mock backend and returns its address.
func startMock(t *testing.T) string {
	t.Helper()
	cmd := exec.Command(harness.Command(t, "ssesoak"), "mock", "--listen=127.0.0.1:0",
		"--first-frame=2ms", "--interval=2ms", "--frames=9", "--stall=600ms", "--audio-chunk=10ms")
	return serve(t, cmd, `mock listening on http://(\S+)`)[0]
}

// get returns the status and body of a page.
func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	harness.Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return response.StatusCode, string(content)
}
