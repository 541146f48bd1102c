package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func mustOpen(t *testing.T, path string) *records {
	t.Helper()
	r, err := openRecords(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.close)
	return r
}

func TestARecordStartsOnALineOfItsOwn(t *testing.T) {
	for before, want := range map[string]string{
		"":           "a\nb\n",
		"whole\n":    "whole\na\nb\n",
		"whole\r\n":  "whole\r\na\nb\n",
		"whole\ncut": "whole\ncut\na\nb\n",
		"\x00\x00":   "\x00\x00\na\nb\n", // A power failure can leave zeros.
	} {
		path := filepath.Join(t.TempDir(), "records")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		r := mustOpen(t, path)
		fmt.Fprintln(r, "a")
		fmt.Fprintln(r, "b")
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("after %q the file holds %q", before, got)
		}
	}
}

func TestRotationLosesNoLine(t *testing.T) {
	const lines, rotations = 2000, 50
	path := filepath.Join(t.TempDir(), "records")
	r := mustOpen(t, path)
	written := make(chan struct{})
	go func() {
		defer close(written)
		for range lines {
			fmt.Fprintln(r, "line")
		}
	}()
	for i := range rotations {
		if err := os.Rename(path, fmt.Sprint(path, i)); err != nil {
			t.Error(err)
		}
		if err := r.open(); err != nil {
			t.Error(err)
		}
	}
	<-written

	files, _ := filepath.Glob(path + "*")
	var all strings.Builder
	for _, file := range files {
		text, _ := os.ReadFile(file)
		all.Write(text)
	}
	if all.String() != strings.Repeat("line\n", lines) || len(files) != rotations+1 {
		t.Errorf("%d files hold %d lines", len(files), strings.Count(all.String(), "\n"))
	}
}

func TestOthersCannotReadTheRecords(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	info, err := mustOpen(t, filepath.Join(t.TempDir(), "records")).file.Stat()
	if err != nil || info.Mode().Perm()&0o007 != 0 {
		t.Errorf("the mode is %v (%v)", info.Mode(), err)
	}
}
