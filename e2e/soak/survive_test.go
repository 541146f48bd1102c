package soak

import (
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/results"
)

func TestResultsSurviveCtrlC(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --concurrency 10 --duration 1h --warmup 0s"+brisk)
	c.await("requests.jsonl", `"phase":"round-1"`)
	harness.Must(t, c.Signal(os.Interrupt))
	r := c.results(0)
	if !r.Interrupted || r.MeasuredRequests.Total == 0 || r.Overall.Failed > 0 {
		t.Errorf("interrupted %v, %+v, failures %v", r.Interrupted, r.MeasuredRequests, r.Overall.Failures)
	}
	expectShapes(t, c, "full", results.Streaming, 1)
	c.await("report.html", "Interrupted")
	for _, url := range []string{r.Plan.GatewayURL, r.Plan.PprofURL} {
		if conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://")); err == nil {
			conn.Close()
			t.Errorf("%s was left running", url)
		}
	}
}

func TestFinishedRoundsSurviveAKill(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --concurrency 10 --requests 20 --rounds 1000 --warmup 0s"+brisk)
	c.await("requests.jsonl", `"phase":"round-2"`)
	harness.Must(t, c.Signal(os.Kill))
	r := c.results(-1)
	equal(t, "interrupted, and the first round", []any{r.Interrupted, r.Rounds[0].Successful}, []any{true, 20})
	start(t, "report", c.dir).exits(0)
}

func TestResultsSurviveARestartOfTheTap(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --concurrency 10 --requests 100 --rounds 3 --warmup 0s --sample-interval 200ms"+brisk)
	c.await("requests.jsonl", `"phase":"round-1"`)
	pid, err := strconv.Atoi(regexp.MustCompile(`ssetap_pid=(\d+)`).FindStringSubmatch(c.await("run-env.txt", "ssetap_pid"))[1])
	harness.Must(t, err)
	harness.Must(t, syscall.Kill(pid, syscall.SIGKILL))

	r := c.results(1) // The streams that were open have no record.
	equal(t, "requests", r.MeasuredRequests, results.Requests{Successful: 300, Total: 300, SuccessRate: 1})
	equal(t, "restarts", r.TapRestarts, 1)
	equal(t, "the last round", r.Rounds[2].Counts, results.Counts{Outcomes: counts{"complete": 100}, Frames: 1200, OutputTokens: 800})
	c.prints("ssetap has no record")
	c.prints("ssetap restarted during")
	c.await("report.html", ">restart<")
}
