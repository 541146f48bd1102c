package stored

import (
	"fmt"
	"io"
	"os"
	"slices"
)

// Source is one file of records. It is opened only when its turn comes, so there may be thousands.
type Source struct {
	Name string
	Open func() (io.ReadCloser, error)
	// Size is in bytes, or 0 if it is unknown.
	Size int64
}

// Files checks every name before any file is read. The name "-" is stdin. A file that is named twice is read once.
func Files(names []string, stdin io.Reader) ([]Source, error) {
	var sources []Source
	var seen []os.FileInfo
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		if name == "-" {
			open := func() (io.ReadCloser, error) { return closable(stdin), nil }
			sources = append(sources, Source{Name: "the standard input", Open: open})
			continue
		}
		info, err := os.Stat(name)
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder: name the files in it", name)
		case slices.ContainsFunc(seen, func(known os.FileInfo) bool { return os.SameFile(known, info) }):
			continue
		}
		seen = append(seen, info)
		sources = append(sources, Source{name, func() (io.ReadCloser, error) { return os.Open(name) }, info.Size()})
	}
	return sources, nil
}

// closable returns a reader whose Close ends a Read that waits, which closing the standard input does not.
func closable(input io.Reader) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, input)
		writer.CloseWithError(err)
	}()
	return reader
}
