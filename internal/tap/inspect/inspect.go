// Package inspect runs the tracker over saved responses or a live pipe.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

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
}

// Request returns the method and the path, or "".
func (r *Result) Request() string { return strings.TrimSpace(r.Method + " " + r.Path) }

// Read judges the response in the input, or each streamed one if it holds several. It yields an error for a stream that
// cannot be judged, and goes on to the next. The end of the input is a clean end, and the end of ctx an abort.
func Read(ctx context.Context, input io.Reader, o Options) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		source := newTimedReader(ctx, input)
		opened := capture.Open(source, source.arrival)
		if opened.Removed != "" {
			o.Note("read as a paste: the " + opened.Removed + " was taken off each line")
		}
		j := judge{Options: o, source: source}
		j.Live = o.Live && opened.Kind != capture.Archive
		var others tally
		streams := 0
		for response, err := range opened.Responses {
			if err != nil {
				yield(nil, err)
				return
			}
			result, err := j.judge(response)
			if opened.Kind != capture.Single && !isStream(response, result) {
				others.add(response, result, err)
				continue
			}
			if opened.Hint != "" && (result.Outcome == record.NotSSE || len(result.Malformed) > 0) {
				o.Note(opened.Hint)
				opened.Hint = ""
			}
			streams++
			j.Live = false // The clock started with the first stream's request.
			if !yield(result, named(result, err)) {
				return
			}
		}
		switch {
		case streams == 0 && opened.Kind == capture.Verbose:
			yield(others.last, named(others.last, others.lastErr))
		case streams == 0 && others.count == 0:
			yield(nil, errors.New("the file holds no stream to judge, and no other response"))
		case streams == 0:
			yield(nil, fmt.Errorf("the file holds no stream to judge, only %s", &others))
		case others.count > 0:
			o.Note("passed over " + others.String())
		}
	}
}

// isStream reports whether a response was a stream. One whose body could not be read is known by its content type.
func isStream(response *capture.Response, result *Result) bool {
	return result.Outcome != "" || result.Skipped == "" && response.LabelledAsStream()
}

// named puts the request before an error, since the input may hold many.
func named(result *Result, err error) error {
	if errors.Is(err, capture.ErrNoBody) {
		err = fmt.Errorf("%w (for curl -v, save both outputs with 2>&1; a browser must see the stream end)", err)
	}
	if err == nil || result.Request() == "" {
		return err
	}
	return fmt.Errorf("%s: %w", result.Request(), err)
}

// tally counts the responses that get no result.
type tally struct {
	count, failed, unknownFormat int
	last                         *Result
	lastErr                      error
}

func (t *tally) add(response *capture.Response, result *Result, err error) {
	t.count++
	t.last, t.lastErr = result, err
	if result.Skipped == record.HTTPError {
		t.failed++
	} else if response.LabelledAsStream() {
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
