package compat

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/sse/record"
)

// storedSoak is a folder of results that the release wrote.
const storedSoak = "../soak/testdata/v1"

// A guard proves nothing once its input has been brought up to date.
func TestReleasedFilesAreUntouched(t *testing.T) {
	sums := facts{}
	for _, pattern := range []string{storedSoak + "/*", "testdata/*.yaml", "testdata/*.json*", "testdata/program/*"} {
		paths, err := filepath.Glob(pattern)
		harness.Must(t, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			harness.Must(t, err)
			sums.add("%s %x", path, sha256.Sum256(content))
		}
	}
	harness.Must(t, sums.holdFrozen("checksums.txt"))
}

func TestStoredSoakResultsOpen(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS(storedSoak)))
	output, status := execute(t, "", "ssesoak", "report", dir, storedSoak)
	if status != 0 {
		t.Fatalf("ssesoak report exits with %d:\n%s", status, output)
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
	everyField := strings.ReplaceAll(frozen(t, "record-v1.json"), "\n", "")
	stored := frozen(t, "records.jsonl") + everyField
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

// Scripts read summary.json and run-env.txt, so a run must go on writing what the release's did.
func TestSoakResultFields(t *testing.T) {
	dir := t.TempDir()
	harness.Command(t, "ssetap") // ssesoak looks for it beside itself.
	output, status := execute(t, "", "ssesoak", "run", "--requests=20", "--concurrency=2", "--rounds=1", "--warmup=0s",
		"--quiet-gap=0s", "--first-frame=1ms", "--interval=1ms", "--frames=3", "--out="+dir)
	if status != 0 {
		t.Fatalf("ssesoak run exits with %d:\n%s", status, output)
	}
	fields := facts{}
	for _, name := range []string{"summary.json", "timeseries.json"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		harness.Must(t, err)
		var first any
		harness.Must(t, json.NewDecoder(bytes.NewReader(content)).Decode(&first))
		fields.addJSON(name, first)
	}
	environment, err := os.ReadFile(filepath.Join(dir, "run-env.txt"))
	harness.Must(t, err)
	for line := range strings.Lines(string(environment)) {
		key, _, _ := strings.Cut(line, "=")
		fields.add("run-env.txt has %s", key)
	}
	// Which times a run has depends on whether the machine paused the tap.
	timed := regexp.MustCompile(`\.figures\.|\.tap_error\.|_p\d+_s `)
	maps.DeleteFunc(fields, func(fact string, _ bool) bool { return timed.MatchString(fact) })
	harness.Must(t, fields.holdFrozen("soak.txt"))
}
