// Package inspect judges saved responses or a live pipe, with the exchange that the tap uses.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/tap/inspect/capture"
	"github.com/ssetap/ssetap/sse/record"
)

// Options describe the input.
type Options struct {
	// Method, Path and ContentEncoding outrank what the input says.
	Method, Path, ContentEncoding string
	ChunkBytes                    int // 0 keeps the chunks as they are read.
	MaxFrameBytes                 int
	StallAfter                    time.Duration
	IgnoreDefects                 []record.Defect
	// Live tells that bytes are read as they arrive, so that times mean something. They count from the call.
	Live bool
	// Note gets remarks on how the input was read.
	Note func(string)
}

// Result is the record of one response, with its request if the input shows that.
type Result struct {
	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	record.Record
	// Continues reports a turn of the same socket as the Result before it.
	Continues bool `json:"-"`
}

// Request returns the method and the path, or "".
func (r *Result) Request() string { return strings.TrimSpace(r.Method + " " + r.Path) }

// Read judges the response in the input. Of an input that holds several it judges each stream, each whole answer or
// failed request of a model, and each turn of a socket. It yields an error for one that cannot be judged, and goes on
// to the next. The end of the input is a clean end, and the end of ctx an abort.
func Read(ctx context.Context, input io.Reader, o Options) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		source := newTimedReader(ctx, input)
		opened := capture.Open(source, source.arrival)
		if opened.Removed != "" {
			o.Note("read as a paste: the " + opened.Removed + " was taken off each line")
		}
		p := replayer{Options: o, source: source}
		p.Live = o.Live && opened.Kind != capture.Archive
		var others tally
		answers := 0
		for response, err := range opened.Responses {
			if err != nil {
				yield(nil, err)
				return
			}
			found := judged{response: response}
			found.records, found.err = p.replay(response)
			if opened.Kind != capture.Single && !found.isAnswer() {
				others.add(found)
				continue
			}
			if opened.Hint != "" && slices.ContainsFunc(found.records, isMalformed) {
				o.Note(opened.Hint)
				opened.Hint = ""
			}
			answers++
			p.Live = false // The clock started with the first stream's request.
			if !found.results(yield) {
				return
			}
		}
		switch {
		case answers == 0 && opened.Kind == capture.Verbose:
			others.last.results(yield)
		case answers == 0 && others.count == 0:
			yield(nil, errors.New("the file holds no stream to judge, and no other response"))
		case answers == 0:
			yield(nil, fmt.Errorf("the file holds no stream to judge, only %s", &others))
		case others.count > 0:
			o.Note("passed over " + others.String())
		}
	}
}

func isMalformed(r record.Record) bool { return r.Outcome == record.NotSSE || len(r.Malformed) > 0 }

// judged is a response with its records, or with the reason why it cannot be judged.
type judged struct {
	response *capture.Response
	records  []record.Record
	err      error
}

// isAnswer reports whether the response is worth a result among others. One whose body could not be read is known by
// its content type or its request.
func (j judged) isAnswer() bool {
	if len(j.records) == 0 {
		return false
	}
	first := &j.records[0]
	if j.err != nil {
		return j.response.LabelledAsStream() || !first.NotModel
	}
	failed := first.Skipped == record.HTTPError || first.Skipped == record.NoResponse
	return first.Outcome != "" || first.Transport != "" || failed && !first.NotModel
}

// results yields the records or the error under the request's name, and reports whether more are wanted.
func (j judged) results(yield func(*Result, error) bool) bool {
	request := Result{Method: measure.Clean(j.response.Request.Method), Path: measure.Clean(j.response.Request.Path)}
	if j.err != nil {
		return yield(nil, named(request.Request(), j.err))
	}
	for i, r := range j.records {
		if !yield(&Result{Method: request.Method, Path: request.Path, Record: r, Continues: i > 0}, nil) {
			return false
		}
	}
	return true
}

// named puts the request before an error, since the input may hold many.
func named(request string, err error) error {
	if errors.Is(err, capture.ErrNoBody) {
		err = fmt.Errorf("%w (for curl -v, save both outputs with 2>&1; a browser must see the stream end)", err)
	}
	if request == "" {
		return err
	}
	return fmt.Errorf("%s: %w", request, err)
}

// tally counts the responses that get no result.
type tally struct {
	count, failed, unknownFormat int
	last                         judged
}

func (t *tally) add(other judged) {
	t.count++
	t.last = other
	if measure.SkipFor(other.response.Status) == record.HTTPError {
		t.failed++
	} else if other.response.LabelledAsStream() {
		t.unknownFormat++
	}
}

func (t *tally) String() string {
	text := fmt.Sprintf("%d other responses", t.count)
	if t.count == 1 {
		text = "1 other response"
	}
	if t.failed > 0 {
		text += fmt.Sprintf(" (%d with an HTTP error)", t.failed)
	}
	if t.unknownFormat > 0 {
		text += fmt.Sprintf(" (%d streamed in a format that ssetap does not read)", t.unknownFormat)
	}
	return text
}
