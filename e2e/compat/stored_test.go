package compat

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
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
