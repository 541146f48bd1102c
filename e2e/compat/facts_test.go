// Package compat holds today's programs and packages to what release 6b34395 offered.
//
// Most guards list facts, one to a line, such as a flag's default or a series' label. Every fact that is frozen in
// testdata must still hold, so an addition passes while a removal or a change fails. Nothing here reads git history.
package compat

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

var freeze = flag.Bool("freeze", false, "add today's facts to the frozen ones, as a release does; none is removed")

// superseded maps each frozen fact that was changed on purpose to the one that must hold in its place. Each has a note
// in docs/upgrading.md.
var superseded = map[string]string{
	// A higher limit takes no series away.
	"ssetap serve --max-label-sets defaults to 200": "ssetap serve --max-label-sets defaults to 5000",
}

// facts is a set of statements about the product.
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

// holdFrozen returns an error that lists each fact of the file in testdata that is not among f.
func (f facts) holdFrozen(name string) error {
	path := filepath.Join("testdata", name)
	text, err := os.ReadFile(path)
	firstFreeze := *freeze && errors.Is(err, fs.ErrNotExist)
	if err != nil && !firstFreeze {
		return err
	}
	var lost []string
	for line := range strings.Lines(string(text)) {
		fact := strings.TrimSpace(line)
		fact = cmp.Or(superseded[fact], fact)
		if !f[fact] {
			lost = append(lost, fact)
		}
	}
	if len(lost) > 0 {
		return fmt.Errorf("these facts of %s no longer hold:\n%s", path, strings.Join(lost, "\n"))
	}
	if *freeze {
		return os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(f)), "\n")+"\n"), 0o644)
	}
	return nil
}

// frozen returns the text of a file in testdata.
func frozen(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	harness.Must(t, err)
	return string(text)
}
