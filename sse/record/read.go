package record

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
)

// maxLineBytes limits one line. A record with all its evidence takes under 32 KiB.
const maxLineBytes = 1 << 20

// recordStart is how ssetap begins every line. It cannot occur within a record, where a label's value is quoted.
var recordStart = fmt.Appendf(nil, `{"version":%d,`, Version)

// LineError describes a line that is not a Record, such as one that a crash tore or that a log mixed in.
type LineError struct {
	// Line counts from 1.
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Unwrap returns the cause.
func (e *LineError) Unwrap() error { return e.Err }

// Read yields the Record of each request in JSON Lines input, as soon as its line has arrived. It passes over blank
// lines, lines that have a Kind, and text before a record, such as the time stamp of a container's log. A record
// that was stored without a State gets one. It also reads records that jq has indented, or gathered into an array.
//
// For a line that is not a Record, or is longer than 1 MiB, it yields a *LineError and goes on. Any other error
// comes from the input, and is the last thing that it yields.
func Read(input io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for r, err := range ReadEveryKind(input) {
			if r.Kind == "" && !yield(r, err) {
				return
			}
		}
	}
}

// ReadEveryKind is like Read, but also yields the lines that have a Kind, such as a CauseLine.
func ReadEveryKind(input io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := lineDecoder{yield: yield}
		buffered := bufio.NewReaderSize(input, maxLineBytes)
		isReformatted, err := readReformatted(buffered, &lines)
		if err != nil {
			yield(Record{}, err)
		}
		for err == nil && !isReformatted {
			lines.number++
			line, tooLong, err := readLine(buffered)
			if err != nil && !errors.Is(err, io.EOF) {
				yield(Record{}, err)
				return
			}
			more := true
			switch {
			case tooLong:
				more = lines.reject(errors.New("it is longer than 1 MiB"))
			case len(line) > 0:
				more = lines.accept(line)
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

// lineDecoder yields what each line holds. Its methods report whether the caller wants more.
type lineDecoder struct {
	yield  func(Record, error) bool
	number int
	// record is reused, so that a line does not allocate one.
	record Record
}

func (d *lineDecoder) reject(err error) bool { return d.yield(Record{}, &LineError{d.number, err}) }

// accept looks within a line that is no record as a whole. A log may have put a prefix before the record, or a tap
// may have appended it to a line that a crash had left unfinished.
func (d *lineDecoder) accept(line []byte) bool {
	err := d.decode(line)
	if err == nil {
		return d.yield(d.record, nil)
	}
	parts := bytes.Split(line, recordStart)
	isPrefix := len(parts) > 1 && !bytes.ContainsRune(parts[0], '{')
	if !isPrefix && !d.reject(err) {
		return false
	}
	for _, part := range parts[1:] {
		if !d.acceptWhole(slices.Concat(recordStart, bytes.TrimRight(part, ", \r"))) {
			return false
		}
	}
	return true
}

func (d *lineDecoder) acceptWhole(text []byte) bool {
	if err := d.decode(text); err != nil {
		return d.reject(err)
	}
	return d.yield(d.record, nil)
}

func (d *lineDecoder) decode(line []byte) error {
	r := &d.record
	*r = Record{}
	if !decodePlain(line, r) {
		*r = Record{}
		if err := json.Unmarshal(line, r); err != nil {
			return fmt.Errorf("it is not a record: %w", err)
		}
	}
	switch {
	case r.Version == 0 || r.Outcome == "" && r.Skipped == "" && r.Kind == "":
		return errors.New("it is JSON, but not a record")
	case r.Version != Version:
		return fmt.Errorf("its version is %d, and this release reads %d", r.Version, Version)
	case r.State == "" && r.Kind == "":
		migrate(r)
	}
	return nil
}
