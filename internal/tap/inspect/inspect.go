// Package inspect runs the tracker over a saved response or a live pipe.
package inspect

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// readBytes is the most that is taken from the input at once.
const readBytes = 1 << 20

// Options describe the input.
type Options struct {
	Path            string
	ContentEncoding string // Outranks the header block's.
	ChunkBytes      int    // 0 keeps the chunks as they are read.
	MaxFrameBytes   int
	StallAfter      time.Duration
	// Live tells that bytes are read as they arrive, so that times mean something. They count from the call.
	Live bool
}

// Read judges one response. The end of the input is a clean end, and the end of ctx an abort.
func Read(ctx context.Context, input io.Reader, o Options) (*record.Record, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	start := time.Now()
	source := newTimedReader(ctx, input, start)
	in := asUTF8(bufio.NewReaderSize(source, readBytes))
	head, err := readHead(in)
	if err != nil {
		return nil, err
	}

	r := &record.Record{Version: record.Version, Status: head.status, RequestID: measure.Clean(head.requestID)}
	switch r.Skipped = measure.SkipFor(head.status); r.Skipped {
	case record.HTTPError:
		r.Wait = new(figure.Seconds(source.at))
	case "":
		err = follow(in, source, head, o, r)
	}
	if !head.present && r.Bytes == 0 && r.Outcome == record.Complete {
		return nil, errors.New("the input is empty") // As from a curl that could not connect.
	}
	if !head.present {
		r.Headers = nil
	}
	if o.Live {
		r.StartedAt = start.UTC()
	} else {
		r.Times = record.Times{}
	}
	return r, err
}

func follow(in *bufio.Reader, source *timedReader, head head, o Options, r *record.Record) error {
	config := measure.Config{Path: o.Path, ContentType: head.contentType, MaxFrameBytes: o.MaxFrameBytes}
	if head.present {
		config.Headers.At = source.at
	}
	if o.Live {
		config.StallAfter = o.StallAfter
	}
	config.ContentEncoding = cmp.Or(o.ContentEncoding, encodingOf(in, head.contentEncoding))
	tracker, err := measure.New(config, observe.Nothing{})
	if errors.Is(err, measure.ErrNotStream) {
		r.Skipped = record.NotStream
		return nil
	} else if err != nil {
		return fmt.Errorf("%q: %w", config.ContentEncoding, err)
	}

	how := measure.CleanEnd
	switch err = feed(in, source, tracker, o); {
	case errors.Is(err, io.EOF), errors.Is(err, measure.ErrNotStream):
		err = nil
	case errors.Is(err, context.Canceled):
		how, err = measure.Abort, nil
	default:
		how = measure.Dropped
	}
	result := tracker.Finish(measure.Moment{At: source.at}, how)
	result.Status, result.RequestID = r.Status, r.RequestID
	*r = result.Record
	if r.Outcome == record.Aborted {
		r.AbortCause = record.ClientLeft
	}
	return err
}

// feed returns what stopped it.
func feed(in io.Reader, source *timedReader, tracker *measure.Tracker, o Options) error {
	buffer := make([]byte, readBytes)
	for offset := 0; ; {
		n, err := in.Read(buffer)
		for rest := buffer[:n]; len(rest) > 0; {
			size := len(rest)
			if o.ChunkBytes > 0 {
				size = min(size, o.ChunkBytes-offset%o.ChunkBytes)
			}
			if err := tracker.Write(measure.Moment{At: source.at}, rest[:size]); err != nil {
				return err
			}
			rest, offset = rest[size:], offset+size
		}
		if err != nil {
			return err
		}
	}
}
