package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
)

// maxLineBytes limits one line. A record with all its evidence takes under 32 KiB.
const maxLineBytes = 1 << 20

// LineError describes a line that is not a Record, such as one that a crash tore or that a log mixed in.
type LineError struct {
	// Line counts from 1.
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns the cause.
func (e *LineError) Unwrap() error { return e.Err }

// Read yields the Records in JSON Lines input, each as soon as its line has arrived. It passes over blank lines.
//
// For a line that is not a Record, or is longer than 1 MiB, it yields a *LineError and goes on. Any other error
// comes from the input, and is the last thing that it yields.
func Read(input io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := bufio.NewReaderSize(input, maxLineBytes)
		for number := 1; ; number++ {
			line, tooLong, err := readLine(lines)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Record{}, err)
				return
			}
			more := true
			switch {
			case tooLong:
				more = yield(Record{}, &LineError{number, errors.New("it is longer than 1 MiB")})
			case len(line) > 0:
				more = yield(decode(line, number))
			}
			if !more || err != nil {
				return
			}
		}
	}
}

// readLine returns the next line without white space or a byte-order mark around it, and discards one that is too long.
func readLine(lines *bufio.Reader) (line []byte, tooLong bool, err error) {
	line, err = lines.ReadSlice('\n')
	for errors.Is(err, bufio.ErrBufferFull) {
		tooLong = true
		_, err = lines.ReadSlice('\n')
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), tooLong, err
}

func decode(line []byte, number int) (Record, error) {
	var r Record
	err := json.Unmarshal(line, &r)
	switch {
	case err != nil:
		return Record{}, &LineError{number, fmt.Errorf("it is not a record: %w", err)}
	case r.Version == 0 || r.Outcome == "" && r.Skipped == "":
		return Record{}, &LineError{number, errors.New("it is JSON, but not a record")}
	case r.Version != Version:
		return Record{}, &LineError{number, fmt.Errorf("its version is %d, and this release reads %d", r.Version, Version)}
	}
	return r, nil
}
