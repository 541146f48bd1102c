package main

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/ssetap/ssetap/internal/tap/report"
)

// recordFiles are the inputs of `ssetap report`.
type recordFiles struct {
	sources  []report.Source
	infos    []os.FileInfo
	progress *report.Progress
}

// findRecordFiles checks every name before any file is read. A file that is named twice is read once.
func findRecordFiles(names []string, c console) (*recordFiles, error) {
	files := &recordFiles{}
	var size int64
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		if name == "-" {
			files.add("the standard input", func() (io.ReadCloser, error) { return closable(c.in), nil })
			continue
		}
		info, err := os.Stat(name)
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder: name the files in it", name)
		case files.has(info):
			continue
		}
		size += info.Size()
		files.infos = append(files.infos, info)
		files.add(name, func() (io.ReadCloser, error) { return os.Open(name) })
	}
	terminal := io.Discard
	if isTerminal(c.log) {
		terminal = c.log
	}
	files.progress = report.NewProgress(terminal, size)
	return files, nil
}

func (f *recordFiles) add(name string, open func() (io.ReadCloser, error)) {
	f.sources = append(f.sources, report.Source{Name: name, Open: func() (io.ReadCloser, error) {
		input, err := open()
		if err != nil {
			return nil, err
		}
		return struct {
			io.Reader
			io.Closer
		}{io.TeeReader(input, f.progress), input}, nil
	}})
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

func (f *recordFiles) has(info os.FileInfo) bool {
	return slices.ContainsFunc(f.infos, func(known os.FileInfo) bool { return os.SameFile(known, info) })
}

// isTerminal takes any character device for a terminal. The only other likely one is /dev/null.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}
