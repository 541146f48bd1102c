package load

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// stampedBody notes when bytes last came, so that parsing them is no part of a frame's time.
type stampedBody struct {
	io.Reader
	at  time.Time
	err error
}

func (s *stampedBody) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	if n, s.err = s.Reader.Read(p); n > 0 {
		s.at = time.Now()
	}
	return n, s.err
}

func (r *Result) readStream(response *http.Response, began time.Time) {
	raw := &stampedBody{Reader: response.Body}
	var (
		tally refclient.Tally
		body  io.Reader = raw
		err   error
	)
	if response.Header.Get("Content-Encoding") == "gzip" {
		body, err = gzip.NewReader(raw)
	}
	for reader := refclient.NewReader(body); err == nil; {
		var e refclient.Event
		if e, err = reader.Next(); err == nil {
			r.time(tally.Read(e), raw.at.Sub(began))
		}
	}
	tooLarge := errors.Is(err, refclient.ErrTooLarge)
	if !tooLarge && !errors.Is(err, io.EOF) && !errors.Is(err, raw.err) {
		tally.Add(refclient.Meaning{Malformed: "bad_encoding"}) // The decoder failed, not the connection.
	}
	if _, err = io.Copy(io.Discard, raw); err != nil {
		r.Detail = err.Error()
	}

	r.Account = tally.End(err == nil)
	switch {
	case tooLarge:
		r.Cause, r.Detail = causeInvalidBody, refclient.ErrTooLarge.Error()
	case r.Outcome == refclient.Error:
		r.Cause = causeStreamError
	case r.Outcome != refclient.Complete:
		r.Cause = r.Outcome
	case len(r.Malformed) > 0:
		r.Cause = causeMalformed
	default:
		r.Detail = "" // A connection lost after the terminal event costs a client nothing.
	}
}

func (r *Result) time(m refclient.Meaning, since time.Duration) {
	if m.Frame {
		r.FrameTimes.add(since)
	}
	if m.Output {
		r.OutputTimes.add(since)
	}
	if m.Audio {
		r.AudioTimes.add(since)
	}
}
