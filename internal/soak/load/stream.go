package load

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// A stream is a burst if it has this many output frames, and this share of them came within this time.
const (
	BurstFrames  = 20
	burstPercent = 90
	burstWindow  = 10 * time.Millisecond
)

// stampedBody notes when bytes last came, so that parsing them is no part of a frame's time.
type stampedBody struct {
	io.Reader
	at time.Time
	// waited is a clock that runs only inside Read. By the wall clock, the time that it takes to parse a long answer
	// would hide that all of it had arrived at once.
	waited time.Duration
	err    error
}

func (s *stampedBody) Read(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	began := time.Now()
	n, s.err = s.Reader.Read(p)
	if n > 0 {
		s.stamp(began)
	}
	return n, s.err
}

// stamp notes that bytes have come, which were awaited since this time.
func (s *stampedBody) stamp(since time.Time) {
	s.at = time.Now()
	s.waited += s.at.Sub(since)
}

// streamReader fills in a Result from the events of a body or of a turn.
type streamReader struct {
	*Result
	request Request
	began   time.Time
	raw     stampedBody
	tally   refclient.Tally
	outputs []time.Duration // When the first maxGaps output frames came, by raw.waited.
}

func (r *Result) readStream(response *http.Response, request Request, began time.Time) {
	s := &streamReader{Result: r, request: request, began: began, raw: stampedBody{Reader: response.Body}}
	err := s.readEvents(response.Header)
	r.Burst = isBurst(s.outputs)
	switch {
	case errors.Is(err, errHungUp):
		r.Account, r.Cause = s.tally.End(false), HungUp
		return
	case errors.Is(err, refclient.ErrTooLarge):
		r.Cause, r.Detail = causeInvalidBody, err.Error()
	case !errors.Is(err, io.EOF) && !errors.Is(err, s.raw.err):
		s.tally.Add(refclient.Meaning{Malformed: "bad_encoding"}) // The decoder failed, not the connection.
	}
	_, err = io.Copy(io.Discard, &s.raw)
	if err != nil {
		r.Detail = err.Error()
	}
	r.Account = s.tally.End(err == nil)
}

// readEvents returns the error that ended the reading, which is io.EOF after the last event.
func (s *streamReader) readEvents(header http.Header) error {
	var body io.Reader = &s.raw
	if header.Get("Content-Encoding") == "gzip" {
		decoded, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		body = decoded
	}
	for reader := refclient.ReaderFor(header.Get("Content-Type"), body); ; {
		event, err := reader.Next()
		if err != nil {
			return err
		}
		if _, err := s.take(event); err != nil {
			return err
		}
	}
}

// take counts and times an event. It returns errHungUp if that is the last one that the client wants.
func (s *streamReader) take(event refclient.Event) (refclient.Meaning, error) {
	meaning := s.tally.Read(event)
	s.time(meaning)
	if meaning.Output && s.OutputTimes.Count == s.request.HangUpAfter {
		return meaning, errHungUp
	}
	return meaning, nil
}

func (s *streamReader) time(m refclient.Meaning) {
	since := s.raw.at.Sub(s.began)
	if m.Frame {
		seconds := s.FrameTimes.add(since)
		if s.request.OnFrame != nil {
			s.request.OnFrame(s.FrameTimes.Count == 1, seconds)
		}
	}
	if m.Output {
		s.OutputTimes.add(since)
	}
	if m.Output && !m.Reasoning {
		s.AnswerTimes.add(since)
	}
	if m.Output && len(s.outputs) < maxGaps {
		s.outputs = append(s.outputs, s.raw.waited)
	}
	if m.Audio {
		s.AudioTimes.add(since)
	}
}

func isBurst(arrivals []time.Duration) bool {
	if len(arrivals) < BurstFrames {
		return false
	}
	needed := (len(arrivals)*burstPercent + 99) / 100
	for first, last := range arrivals[needed-1:] {
		if last-arrivals[first] <= burstWindow {
			return true
		}
	}
	return false
}

func (r *Result) addDefect(kind string) {
	if r.Defects == nil {
		r.Defects = map[string]int{}
	}
	r.Defects[kind] = 1
}

// judge names the cause of an answer that did not serve its user, unless reading it already has.
func (r *Result) judge(ignoredDefects []string) {
	for _, kind := range ignoredDefects {
		delete(r.Defects, kind)
	}
	switch {
	case r.Cause != "", r.Outcome == refclient.NotStream:
	case r.Outcome == refclient.Error:
		r.Cause = causeStreamError
	case r.Outcome != refclient.Complete:
		r.Cause = r.Outcome
	case len(r.Malformed) > 0:
		r.Cause = causeMalformed
	case r.Defects[causeWrongMode] > 0:
		r.Cause = causeWrongMode
	case len(r.Defects) > 0:
		r.Cause = causeDefect
	default:
		r.Detail = "" // A connection lost after the terminal event costs a client nothing.
	}
}
