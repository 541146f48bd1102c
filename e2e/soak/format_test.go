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

// Each folder in testdata was written by a release: v1 by 6b34395, and the others by 5a3fb6a. They must open for good,
// so never write them again.
func TestStoredResultsOpenWhole(t *testing.T) {
	t.Parallel()
	for name, shown := range map[string][]string{
		"v1": {"371 of 400", "All 400 requests reconcile exactly", "Memory of ssetap", "malformed_frame", "216.3 ms"},
		"5a3fb6a": {
			"Passed. 12 of 76 requests failed", "upstream_disconnect 1", "event_order 1, foreign_frame 1", "failed 7, damaged 5",
			"All 80 requests reconcile", "Memory of ssetap", "294.7 ms", "bursts &lt;= 0",
		},
		"5a3fb6a-ramp": {"Passed. The objective held up to concurrency 2, and not at 4", "Latency against load", "37.5%"},
	} {
		stored, dir := filepath.Join("testdata", name), t.TempDir()
		harness.Must(t, os.CopyFS(dir, os.DirFS(stored)))
		c := start(t, "report", dir, stored)
		c.exits(0)
		c.dir = dir
		page := c.await("report.html", "Change from the baseline")
		for _, text := range shown {
			if !strings.Contains(page, text) {
				t.Errorf("the page of %s lacks %q", name, text)
			}
		}

		r, err := results.Read(dir)
		harness.Must(t, err)
		var before, after any
		written, err := json.Marshal(r.Summary)
		harness.Must(t, err)
		harness.Must(t, json.Unmarshal(written, &after))
		harness.Must(t, json.Unmarshal([]byte(c.await("summary.json", "")), &before))
		expectKept(t, name, before, after)
		equal(t, "samples of "+name, len(r.Samples), strings.Count(c.await("timeseries.json", ""), "\n"))
	}
}

// expectKept checks that every value in some stored JSON is still there after it was read.
func expectKept(t *testing.T, path string, stored, read any) {
	t.Helper()
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := read.(map[string]any)
		for key, value := range stored {
			expectKept(t, path+"."+key, value, fields[key])
		}
	case []any:
		items, _ := read.([]any)
		equal(t, "length of "+path, len(items), len(stored))
		for i := range min(len(stored), len(items)) {
			expectKept(t, path+"."+strconv.Itoa(i), stored[i], items[i])
		}
	default:
		equal(t, path, read, stored)
	}
}
