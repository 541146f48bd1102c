package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/tap/inspect/capture"
	"github.com/ssetap/ssetap/sse/record"
)

// judge measures the responses of one input.
type judge struct {
	Options
	source *timedReader
	buffer []byte
}

// judge returns a Result even with an error. It then has neither an outcome nor a skip reason.
func (j *judge) judge(response *capture.Response) (*Result, error) {
	result := &Result{Method: measure.Clean(response.Request.Method), Path: measure.Clean(response.Request.Path)}
	bare := response.Status == 0
	status := cmp.Or(response.Status, http.StatusOK)
	r := record.Record{Version: record.Version, Skipped: measure.SkipFor(status)}
	switch r.Skipped {
	case record.HTTPError:
		r.Wait = new(figure.Seconds(response.HeadersAt))
	case "":
		var err error
		r, err = j.follow(response)
		if err != nil {
			return result, err
		}
	}
	if bare && r.Bytes == 0 && r.Outcome == record.Complete {
		return result, errors.New("the input is empty") // As from a curl that could not connect.
	}
	r.Status = status
	r.RequestID = measure.Clean(response.RequestID)
	if bare {
		r.Headers = nil
	}
	if j.Live {
		r.StartedAt = j.source.start.UTC()
	} else {
		r.Times = record.Times{}
	}
	result.Record = r
	return result, nil
}

// follow runs a tracker over the body.
func (j *judge) follow(response *capture.Response) (record.Record, error) {
	config := measure.Config{
		Method: cmp.Or(j.Method, response.Request.Method), Path: cmp.Or(j.Path, response.Request.Path),
		ContentType: response.ContentType, ContentEncoding: cmp.Or(j.ContentEncoding, response.ContentEncoding),
		Headers: measure.Moment{At: response.HeadersAt}, MaxFrameBytes: j.MaxFrameBytes,
		IgnoreDefects: j.IgnoreDefects,
	}
	if j.Live {
		config.StallAfter = j.StallAfter
	}
	tracker, err := measure.New(config, observe.Nothing{})
	if errors.Is(err, measure.ErrNotStream) {
		return record.Record{Version: record.Version, Skipped: record.NotStream}, nil
	}
	if err != nil {
		return record.Record{}, fmt.Errorf("%q: %w", config.ContentEncoding, err)
	}

	how, cause := measure.CleanEnd, record.UnknownCause
	err = j.feed(tracker, response.Body)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, measure.ErrNotStream):
	case errors.Is(err, capture.ErrBroken):
		how = measure.Abort
	case errors.Is(err, context.Canceled):
		how, cause = measure.Abort, record.ClientLeft
	default:
		tracker.Discard()
		return record.Record{}, err
	}
	r := tracker.Finish(j.now(), how).Record
	if r.Outcome == record.Aborted {
		r.AbortCause = cause
	}
	return r, nil
}

func (j *judge) now() measure.Moment { return measure.Moment{At: j.source.arrival()} }

// feed writes the body to the tracker, and returns what stopped it.
func (j *judge) feed(tracker *measure.Tracker, body io.Reader) error {
	if j.buffer == nil {
		j.buffer = make([]byte, readBytes)
	}
	offset := 0
	for {
		n, readErr := body.Read(j.buffer)
		for rest := j.buffer[:n]; len(rest) > 0; {
			size := len(rest)
			if j.ChunkBytes > 0 {
				size = min(size, j.ChunkBytes-offset%j.ChunkBytes)
			}
			if err := tracker.Write(j.now(), rest[:size]); err != nil {
				return err
			}
			rest = rest[size:]
			offset += size
		}
		if readErr != nil {
			return readErr
		}
	}
}
