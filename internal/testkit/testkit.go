// Package testkit has the helpers that several packages' tests share.
package testkit

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"pgregory.net/rapid"
)

// Shared returns the path of a file in the shared folder beside the repository, which holds test data
// that belongs to others. The test is skipped where it is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	_, self, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(self), "..", "..", "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("skipped: there is no shared/%s beside the repository", name)
	}
	return path
}

// JSONLines reads a file with one JSON value a line.
func JSONLines[T any](t testing.TB, path string) []T {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var rows []T
	for line := range bytes.Lines(data) {
		var row T
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return rows
}

// Property checks a property, with a fixed seed unless -rapid.seed gives one.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	rapid.Check(t, property)
}

// Split cuts body into chunks of drawn sizes.
func Split(t *rapid.T, body []byte) [][]byte {
	sizes := rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, 8), rapid.IntRange(1, 400)), 1, 8).Draw(t, "sizes")
	var chunks [][]byte
	for i := 0; len(body) > 0; i++ {
		n := min(len(body), sizes[i%len(sizes)])
		chunks, body = append(chunks, body[:n]), body[n:]
	}
	return chunks
}
