// Package compat checks that what users stored with each release still opens. Its testdata never changes.
package compat

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/sse/record"
)

// storedSoak is a folder of results that the release wrote.
const storedSoak = "../soak/testdata/v1"

func TestStoredSoakResultsOpen(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS(storedSoak)))
	output, err := exec.CommandContext(t.Context(), harness.Command(t, "ssesoak"), "report", dir, storedSoak).CombinedOutput()
	if err != nil {
		t.Fatalf("ssesoak report: %v\n%s", err, output)
	}
	page, err := os.ReadFile(filepath.Join(dir, "report.html"))
	harness.Must(t, err)
	// These come from the baseline, the reconciliation, the samples and the failures.
	for _, want := range []string{"baseline", "400 requests", "Memory of ssetap", "malformed_frame"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

// record-v1.json has every field of version 1, which no real record does. records.jsonl is from a tap of 6b34395, and
// the other two are from a pair of 5a3fb6a.
func TestStoredRecordsOpenWhole(t *testing.T) {
	everyField := strings.ReplaceAll(read(t, "record-v1.json"), "\n", "")
	stored := read(t, "records.jsonl") + read(t, "tap-a.jsonl") + read(t, "tap-b.jsonl") + everyField
	lines := strings.Split(stored, "\n")
	count := 0
	for r, err := range record.ReadEveryKind(strings.NewReader(stored)) {
		harness.Must(t, err)
		written, err := json.Marshal(r)
		harness.Must(t, err)
		var before, after map[string]any
		harness.Must(t, json.Unmarshal([]byte(lines[count]), &before))
		harness.Must(t, json.Unmarshal(written, &after))
		count++
		if before["buffered"] == true { // A whole answer gets an outcome in place of its skip reason.
			before["skipped"], before["outcome"] = nil, "complete"
		}
		for field, value := range before {
			if !reflect.DeepEqual(after[field], value) {
				t.Errorf("record %d: %s was stored as %v and is read as %v", count, field, value, after[field])
			}
		}
	}
	if count != len(lines) {
		t.Errorf("read %d of %d records", count, len(lines))
	}
}

// The two taps ran with --buffered and --slo first_output=2s, and only the second got Envoy's access log. Two users
// pressed Stop, two gave up and two streams were reset, one of each on either tap.
func TestReportJoinsAFleetsCauseLines(t *testing.T) {
	for files, want := range map[string]map[string]int{
		"tap-a.jsonl":             {"ok": 1, "failed": 1, "slow": 1, "unknown": 2},
		"tap-a.jsonl tap-b.jsonl": {"ok": 2, "failed": 3, "slow": 1, "gave_up": 2, "left": 2},
	} {
		args := append([]string{"report", "--json", "--slo=first_output=2s"}, strings.Fields(files)...)
		command := exec.CommandContext(t.Context(), harness.Command(t, "ssetap"), args...)
		command.Dir = "testdata"
		output, err := command.Output()
		harness.Must(t, err)
		var report struct {
			Total struct{ States map[string]int }
		}
		harness.Must(t, json.Unmarshal(output, &report))
		maps.DeleteFunc(report.Total.States, func(_ string, count int) bool { return count == 0 })
		if !maps.Equal(report.Total.States, want) {
			t.Errorf("%s: got %v, want %v", files, report.Total.States, want)
		}
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	harness.Must(t, err)
	return string(content)
}
