// Package compat checks that what users stored with each release still opens. Its testdata never changes.
package compat

import (
	"encoding/json"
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

// record-v1.json has every field of version 1, which no real record does. records.jsonl is from the release's tap.
func TestStoredRecordsOpenWhole(t *testing.T) {
	everyField := strings.ReplaceAll(read(t, "record-v1.json"), "\n", "")
	stored := read(t, "records.jsonl") + everyField
	lines := strings.Split(stored, "\n")
	count := 0
	for r, err := range record.Read(strings.NewReader(stored)) {
		harness.Must(t, err)
		written, err := json.Marshal(r)
		harness.Must(t, err)
		var before, after map[string]any
		harness.Must(t, json.Unmarshal([]byte(lines[count]), &before))
		harness.Must(t, json.Unmarshal(written, &after))
		count++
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

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	harness.Must(t, err)
	return string(content)
}
