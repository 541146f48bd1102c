package report

import (
	"fmt"
	"io"
	"time"

	"github.com/ssetap/ssetap/internal/summary/stored"
	"github.com/ssetap/ssetap/internal/units"
)

// progressInterval is how long Progress waits before its first line, and between lines.
const progressInterval = 200 * time.Millisecond

// Progress keeps one line on a terminal that tells how much has been read.
type Progress struct {
	terminal    io.Writer
	read, total int64
	due         time.Time
	shown       bool
}

// NewProgress changes the sources so that reading them advances it.
func NewProgress(terminal io.Writer, sources []stored.Source) *Progress {
	p := &Progress{terminal: terminal, due: time.Now().Add(progressInterval)}
	for i, source := range sources {
		p.total += source.Size
		sources[i].Open = func() (io.ReadCloser, error) {
			file, err := source.Open()
			return struct {
				io.Reader
				io.Closer
			}{io.TeeReader(file, p), file}, err
		}
	}
	return p
}

// Write counts bytes of input, so that an io.TeeReader can feed it. It never fails.
func (p *Progress) Write(input []byte) (int, error) {
	p.read += int64(len(input))
	now := time.Now()
	if now.Before(p.due) {
		return len(input), nil
	}
	p.due = now.Add(progressInterval)
	line := "Read " + units.Bytes(float64(p.read))
	if p.total >= p.read {
		line += fmt.Sprintf(" of %s (%d%%)", units.Bytes(float64(p.total)), 100*p.read/max(1, p.total))
	}
	p.show(line)
	return len(input), nil
}

// Clear removes the line.
func (p *Progress) Clear() {
	if p.shown {
		p.show("")
	}
}

func (p *Progress) show(line string) {
	p.shown = line != ""
	_, _ = fmt.Fprintf(p.terminal, "\r\x1b[K%s", line) // A report is no worse for a lost progress line.
}
