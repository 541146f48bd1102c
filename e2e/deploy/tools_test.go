// Package deploy tests the manifests under examples with the real tools that read them. No container is run.
package deploy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/e2e/harness"
)

func example(path string) string { return filepath.Join(harness.Root(), "examples", path) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	harness.Must(t, err)
	return string(text)
}

func write(t *testing.T, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("skipped: there is no %s on PATH", program)
		}
	}
}

// try returns what a program prints. The error holds its standard error.
func try(program string, args ...string) (string, error) {
	out, err := exec.Command(program, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, exit.Stderr)
	}
	return string(out), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := try(program, args...)
	harness.Must(t, err)
	return out
}

type object = map[string]any

// documents parses YAML or JSON.
func documents(t *testing.T, text string) []any {
	t.Helper()
	var all []any
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return all
		}
		harness.Must(t, err)
		all = append(all, document)
	}
}

func toYAML(t *testing.T, value any) string {
	t.Helper()
	text, err := yaml.Marshal(value)
	harness.Must(t, err)
	return string(text)
}

// at descends by keys and indexes, and gives nil where there is nothing.
func at(value any, path ...any) any {
	for _, step := range path {
		mapping, _ := value.(object)
		items := list(value)
		value = nil
		switch step := step.(type) {
		case string:
			value = mapping[step]
		case int:
			if step < len(items) {
				value = items[step]
			}
		}
	}
	return value
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func expect(t *testing.T, want string, value any, path ...any) {
	t.Helper()
	if got := fmt.Sprint(at(value, path...)); got != want {
		t.Errorf("%v is %s, want %s", path, got, want)
	}
}
