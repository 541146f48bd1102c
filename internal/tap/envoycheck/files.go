package envoycheck

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssetap/ssetap/internal/units"
)

const (
	maxFileBytes   = 256 << 20
	maxLinkedFiles = 100
)

// File is one input.
type File struct {
	Name string // It may be empty.
	Data []byte // In UTF-8.
}

// ReadFile reads an input of up to 256 MiB. It drops a byte order mark, and converts the UTF-16 that PowerShell writes.
func ReadFile(name string, r io.Reader) (File, error) {
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxFileBytes+1))
	if err == nil && len(data) > maxFileBytes {
		err = fmt.Errorf("%s is larger than %s", name, units.Size(maxFileBytes))
	}
	return File{name, data}, err
}

// wrap puts the file's name before an error about its content.
func (f File) wrap(err error) error {
	if err == nil || f.Name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

// linkedPath returns the file that a ConfigSource names, if it names one.
func linkedPath(configSource node) string {
	return configSource.at("path_config_source", "path").text() + configSource.at("path").text()
}

// readLinkedFiles reads the LDS, CDS and RDS files that the input names, and that those name in turn.
func (in *input) readLinkedFiles(folder string) error {
	for i := 0; i < len(in.links); i++ {
		name := locate(in.links[i], folder)
		if name == "" || slices.Contains(in.files, name) {
			continue
		}
		if len(in.files) > maxLinkedFiles {
			return fmt.Errorf("%s leads to more than %d other files", in.files[0], maxLinkedFiles)
		}
		if err := in.readPath(name); err != nil {
			return err
		}
	}
	return nil
}

func (in *input) readPath(name string) error {
	opened, err := os.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = opened.Close() }()
	file, err := ReadFile(name, opened)
	if err != nil {
		return err
	}
	return in.readFile(file)
}

// locate finds a linked file. Its path is often one inside a container, so a file of the same name will also do:
// one in the bootstrap's folder, or else the only one in the folders directly below.
func locate(link, folder string) string {
	base := filepath.Base(link)
	for _, candidate := range []string{link, filepath.Join(folder, base)} {
		if isRegularFile(candidate) {
			return candidate
		}
	}
	var below []string
	entries, _ := os.ReadDir(folder) // A folder that cannot be listed has no candidates.
	for _, entry := range entries {
		if candidate := filepath.Join(folder, entry.Name(), base); isRegularFile(candidate) {
			below = append(below, candidate)
		}
	}
	if len(below) != 1 {
		return ""
	}
	return below[0]
}

func isRegularFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
