package soak

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// expectShapes checks the names that scripts written for semantic-router's harness read.
func expectShapes(t *testing.T, c *command, mode, responseMode string, rounds int) {
	t.Helper()
	type object = map[string]any
	has := func(value any, keys string) {
		t.Helper()
		for key := range strings.FieldsSeq(keys) {
			if _, found := value.(object)[key]; !found {
				t.Errorf("no %s in %v", key, value)
			}
		}
	}
	var summary, sample object
	harness.Must(t, json.Unmarshal([]byte(c.await("summary.json", "")), &summary))
	equal(t, "version and response mode", []any{summary["version"], summary["response_mode"]}, []any{1, responseMode})
	has(summary, "started_at finished_at interrupted warmup scrape_errors notes")
	has(summary["measured_requests"], "successful total success_rate")
	has(summary["plan"], `gateway_url metrics_url pprof_url out_dir model quick streaming concurrency rounds
		round_duration quiet_gap sample_interval warmup_duration`)
	has(summary["rounds"].([]any)[0], `name phase concurrency started_at finished_at total_requests successful failed throughput_qps
		p99_latency_ms peak_rss_bytes steady_rss_bytes gc_live_bytes goroutines_steady samples`)
	harness.Must(t, json.NewDecoder(strings.NewReader(c.await("timeseries.json", "\n"))).Decode(&sample))
	has(sample, `ts phase round rss_bytes goroutines sys_bytes released_bytes heap_alloc_bytes heap_inuse_bytes
		go_total_bytes native_approx_bytes`)
	for key := range strings.FieldsSeq("git_sha delay_ms stream_interval_ms stream_content_frames envoy_version envoy_config platform") {
		c.await("run-env.txt", key+"=")
	}
	c.await("run-env.txt", "response_mode="+responseMode+"\n")

	const harnessUnits = "peak-RSS-bytes steady-RSS-bytes gc-live-bytes goroutines-steady p99-latency-ns"
	for unit := range strings.FieldsSeq(harnessUnits) {
		c.await("summary.bench", "Unit "+unit+" better=lower assume=nothing\n")
	}
	rows := 0
	for bench := benchfmt.NewReader(strings.NewReader(c.await("summary.bench", "")), "summary.bench"); bench.Scan(); {
		switch row := bench.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(row)
		case *benchfmt.Result:
			rows++
			equal(t, "row", []string{row.Name.String(), row.GetConfig("mode"), row.GetConfig("response-mode")},
				[]any{"Soak/round=" + strconv.Itoa(rows), mode, responseMode})
			units := object{}
			for _, v := range row.Values {
				units[v.Unit], units[v.OrigUnit] = v.Value, v.OrigValue
			}
			has(units, harnessUnits)
		}
	}
	equal(t, "rows in summary.bench", rows, rounds)
}

// testdata/v1 was written by format version 1. It must open for good, so never write it again.
func TestVersion1ResultsStillOpen(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "v1")
	harness.Must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	r, err := results.Read(dir)
	harness.Must(t, err)
	equal(t, "requests", r.MeasuredRequests, results.Requests{Successful: 371, Total: 400, SuccessRate: 0.9275})
	equal(t, "outcomes", r.Overall.Outcomes, counts{"complete": 385, "error": 3, "http_error": 5, "truncated": 7})
	equal(t, "first frame p99", r.Overall.Figures["first_frame"].P99, 0.21629)
	equal(t, "samples", len(r.Samples), 13)

	c := start(t, "report", dir, "testdata/v1")
	c.exits(0)
	c.dir = dir
	for _, text := range []string{"Change from the baseline", "All 400 requests reconcile exactly", "Memory of ssetap", "malformed_frame"} {
		c.await("report.html", text)
	}
}
