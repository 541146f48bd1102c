package capture

import (
	"bufio"
	"bytes"
	"errors"
)

// lineFilter is a reader that passes its input through a function, line by line. It never waits for input while it has
// output to give, so the bytes of a live pipe keep their times.
type lineFilter struct {
	in *bufio.Reader
	// edit returns what to keep of a line. A line longer than the buffer comes in pieces.
	edit func(line []byte) ([]byte, error)
	// atEnd, if set, gets the error that ended the input or came from edit, and returns the one to pass on.
	atEnd func(error) error

	output bytes.Buffer
	err    error
}

func (f *lineFilter) Read(p []byte) (int, error) {
	for f.err == nil && (f.output.Len() == 0 || f.lineIsBuffered()) {
		f.err = f.editLine()
		if f.err != nil && f.atEnd != nil {
			f.err = f.atEnd(f.err)
		}
	}
	if f.output.Len() > 0 {
		return f.output.Read(p)
	}
	return 0, f.err
}

func (f *lineFilter) lineIsBuffered() bool {
	buffered, _ := f.in.Peek(f.in.Buffered()) // This cannot fail.
	return bytes.IndexByte(buffered, '\n') >= 0
}

func (f *lineFilter) editLine() error {
	line, readErr := f.in.ReadSlice('\n')
	kept, err := f.edit(line)
	f.output.Write(kept)
	if err != nil || errors.Is(readErr, bufio.ErrBufferFull) {
		return err
	}
	return readErr
}

// buffered returns the filter as a reader that can be peeked at.
func (f *lineFilter) buffered() *bufio.Reader { return bufio.NewReaderSize(f, bufferBytes) }
