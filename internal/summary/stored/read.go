// Package stored reads the records that taps of any release have stored: several files, plain or gzip, in any order.
package stored

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// Input tells what was read.
type Input struct {
	// Records counts both sides, whether or not they were wanted.
	Records        int `json:"records"`
	BackendRecords int `json:"backend_records"`
	// SkippedLines were torn, or were not records.
	SkippedLines int `json:"skipped_lines"`
	// CausesJoined counts the records that another tap's cause line completed.
	CausesJoined int `json:"causes_joined"`
	// Incomplete reports that a file could not be read to its end.
	Incomplete bool `json:"incomplete"`
	// Notes tell a person of anything that makes the figures less than the whole truth.
	Notes []string `json:"notes"`

	firstSkipped string
	strangeState record.State
}

// Note adds a sentence to the Notes.
func (in *Input) Note(format string, values ...any) {
	in.Notes = append(in.Notes, summary.Printable(fmt.Sprintf(format, values...)))
}

// Read calls take for each request of each source, of both sides of a gateway and in no useful order. Each has a State,
// and is completed by any cause line for it. Take may keep a copy of the Record, but not the pointer.
//
// Wanted, which may be nil, spares the join of causes the lines and records that cannot matter.
func Read(ctx context.Context, sources []Source, wanted func(*record.Record) bool, take func(*record.Record)) (
	Input, error,
) {
	in := Input{Notes: []string{}}
	causes := newCauseJoin()
	route := func(r *record.Record) {
		switch {
		case wanted != nil && !wanted(r):
		case r.Kind == record.CauseLine:
			causes.addLine(r)
		case r.Kind == "" && !causes.hold(r):
			take(r)
		}
	}
	for _, source := range sources {
		if err := in.readSource(ctx, source, route); err != nil {
			return in, err
		}
	}
	if in.Records == 0 && in.SkippedLines > 0 {
		return in, fmt.Errorf("found no record, only %s of something else; %s. A record is one line of JSON, as "+
			"`ssetap serve --records` and `jq -c` write it", summary.Counted(in.SkippedLines, "line"), in.firstSkipped)
	}
	if in.Records == 0 && in.Incomplete {
		return in, errors.New(in.Notes[0])
	}
	if in.SkippedLines > 0 {
		in.Note("Skipped %s that held no whole record. The first is %s.",
			summary.Counted(in.SkippedLines, "line"), in.firstSkipped)
	}
	if in.strangeState != "" {
		in.Note("A state that this release does not know, such as %.40q, counts as unknown.", in.strangeState)
	}
	if causes.overflowed {
		in.Note("Too many records lack a cause to complete them all. Narrow the time with --since and --until.")
	}
	var err error
	in.CausesJoined, err = causes.release(take)
	return in, err
}

// readSource fails only if the source cannot be opened, or ctx ends. What came before a later error still counts.
func (in *Input) readSource(ctx context.Context, source Source, take func(*record.Record)) error {
	file, err := source.Open()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	// Closing the file ends a read that waits on a pipe.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	plain, err := decompress(file)
	if err == nil {
		// PowerShell writes UTF-16, with a byte-order mark.
		text := transform.NewReader(plain, unicode.BOMOverride(transform.Nop))
		err = in.readLines(source.Name, text, take)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if err != nil {
		in.Incomplete = true
		in.Note("%s could not be read to its end: %v.", source.Name, err)
	}
	return nil
}

func (in *Input) readLines(name string, text io.Reader, take func(*record.Record)) error {
	// One variable serves every line, since take makes it escape to the heap.
	var r record.Record
	var err error
	for r, err = range record.ReadEveryKind(text) {
		_, isLine := errors.AsType[*record.LineError](err)
		switch {
		case isLine:
			in.SkippedLines++
			if in.SkippedLines == 1 {
				in.firstSkipped = summary.Printable(fmt.Sprintf("%s, %v", name, err))
			}
		case err != nil:
			return err
		default:
			in.count(&r)
			take(&r)
		}
	}
	return nil
}

var states = record.States()

// count also limits a record to the states that this release knows, by which tables are keyed.
func (in *Input) count(r *record.Record) {
	if r.Kind != "" {
		return
	}
	in.Records++
	if !slices.Contains(states, r.State) {
		in.strangeState = r.State
		r.State = record.Unknown
	}
	if r.Side == record.Backend {
		in.BackendRecords++
	}
}

// otherCompressors maps the first bytes of a file to the program that wrote it.
var otherCompressors = map[string]string{"\x28\xb5\x2f": "zstd", "\xfd7z": "xz", "BZh": "bzip2"}

// decompress undoes gzip, which it tells by the content and not the name.
func decompress(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(file, 64<<10)
	magic, _ := buffered.Peek(3) // An error comes again with the first read.
	compressor := otherCompressors[string(magic)]
	switch {
	case compressor != "":
		return nil, fmt.Errorf("it is compressed by %s, so pipe it in with `%[1]s -dc`", compressor)
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}
