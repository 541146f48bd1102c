package refclient

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// readLine appends a line to the event's raw bytes, and returns it without its LF or CRLF.
func (r *Reader) readLine(e *Event) ([]byte, error) {
	start := len(e.Raw)
	for {
		part, err := r.source.ReadSlice('\n')
		e.Raw = append(e.Raw, part...)
		switch {
		case len(e.Raw) > MaxEventBytes:
			return nil, ErrTooLarge
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF) && len(e.Raw) > 0:
			e.Cut = true
		case err != nil:
			return nil, err
		}
		line := bytes.TrimSuffix(e.Raw[start:], []byte("\n"))
		return bytes.TrimSuffix(line, []byte("\r")), nil
	}
}

// nextLine reads one event of NDJSON.
func (r *Reader) nextLine() (Event, error) {
	var e Event
	line, err := r.readLine(&e)
	e.Data = [][]byte{line}
	return e, err
}

func (r *Reader) nextSSE() (Event, error) {
	var e Event
	inStray := false
	for {
		line, err := r.readLine(&e)
		if err != nil {
			return e, err
		}
		if !r.started {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
			r.started = true
		}
		if len(line) == 0 {
			return e, nil
		}
		known := e.takeField(line)
		if !known && !inStray {
			e.Stray++
		}
		inStray = !known
		if e.Cut {
			return e, nil
		}
	}
}

// takeField adds an SSE line to the event, and reports whether it is a comment or a known field.
func (e *Event) takeField(line []byte) bool {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "data":
		e.Data = append(e.Data, value)
	case "event":
		e.Name = string(value)
	case "", "id", "retry":
	default:
		return false
	}
	return true
}
