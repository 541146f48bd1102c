// Package exchange follows one request, from plain events to its record. It has no clock and does no I/O, and it knows
// nothing of Envoy or net/http. Every way in feeds it, so the same traffic gives the same record in each.
//
// The events are, in order: Begin, RequestBody, Respond, ResponseBody and End. Only the first and the last must come.
// After a WebSocket's handshake the two bodies alternate, and the exchange gives a record for each turn.
package exchange

import (
	"cmp"
	"errors"
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/request"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// Moment is a time from the start of the request.
type Moment = measure.Moment

// Options are shared by many exchanges. The zero Options work.
type Options struct {
	// Sink gets measurements as they are taken, or is nil.
	Sink telemetry.Sink
	// OnEnd gets each request that ends, before the Sink does, or is nil.
	OnEnd func(*telemetry.Ended)

	Objectives    record.Objectives
	IgnoreDefects []record.Defect
	// MaxFrameBytes and StallAfter are as in measure.Config.
	MaxFrameBytes int
	StallAfter    time.Duration
	// NoBuffered leaves answers that do not stream unread.
	NoBuffered bool
	// Timelines asks for the time of each frame in a request's Ended.
	Timelines bool
}

// Exchange is one request and its response. It is not safe for concurrent use, and must be ended.
type Exchange struct {
	// tracker is nil unless the response's body is being read. It comes first, as all that a chunk needs.
	tracker *measure.Tracker
	// passedOver is why the exchange wants no more of the response, or empty.
	passedOver record.Skip
	// socket is nil unless the bodies are a WebSocket's. Its turns then have the watches, and watch is nil.
	socket *socket

	options *Options
	host    Host
	watch   telemetry.Watch

	request Request
	// upload is nil unless the request's body is being read, and uploadOver reports that it no longer will be.
	upload           *request.Reader
	uploadOver       bool
	model            string
	asked            measure.Asked
	streamsByDefault bool

	responded   bool
	respondedAt Moment
	status      int
	errorType   string
}

// Begin takes the request's headers.
func (x *Exchange) Begin(options *Options, host Host, r Request) {
	x.options, x.host, x.request = options, host, r
	x.readPath()
	x.watch = x.beginWatch(x.summary())
}

// beginWatch tells the Sink of a request, which may be one inside a socket.
func (x *Exchange) beginWatch(r telemetry.Request) telemetry.Watch {
	if x.options.Sink == nil {
		return telemetry.Unwatched{}
	}
	return x.options.Sink.Begin(r)
}

// Redirect begins x as the next leg of a request that the gateway has redirected. It takes the place of the earlier
// leg, which gets no further event.
func (x *Exchange) Redirect(earlier *Exchange, host Host, r Request) {
	earlier.StopUpload()
	*x = *earlier
	x.host, x.request = host, r
	x.request.query = ""
}

// Respond takes the response's headers. Like ResponseBody, it returns why no more of the response is wanted, or "".
func (x *Exchange) Respond(at Moment, r Response) record.Skip {
	x.StopUpload()
	x.responded, x.respondedAt, x.status, x.errorType = true, at, r.Status, r.errorType
	x.request.id = cmp.Or(x.request.id, r.requestID)
	if r.Status == switchingProtocols && x.request.isHandshake() {
		x.upgrade(at)
		return ""
	}

	var err error
	x.tracker, err = measure.New(measure.Config{
		Method: x.request.Method, Path: x.request.path, Asked: x.asked,
		Status: r.Status, ContentType: r.ContentType, ContentEncoding: r.ContentEncoding,
		Headers: at, Start: x.host.Place().Start,
		MaxFrameBytes: x.options.MaxFrameBytes, StallAfter: x.options.StallAfter,
		IgnoreDefects: x.options.IgnoreDefects, Timeline: x.options.Timelines,
		Buffered: !x.options.NoBuffered || x.IsHTTPError(), Budget: x.host.Spend,
	}, x.watch)
	if err != nil {
		return x.passOver(err)
	}
	if !x.IsHTTPError() {
		x.watch.Respond(x.summary())
	}
	return ""
}

// ResponseBody takes the next chunk, and does not retain it.
func (x *Exchange) ResponseBody(at Moment, chunk []byte) record.Skip {
	if x.socket != nil {
		x.socket.server.write(at, chunk)
	}
	if x.passedOver != "" || x.socket != nil {
		return x.passedOver
	}
	if err := x.tracker.Write(at, chunk); err != nil {
		return x.passOver(err)
	}
	return ""
}

func (x *Exchange) passOver(err error) record.Skip {
	switch {
	case x.IsHTTPError():
		x.passedOver = record.HTTPError
	case errors.Is(err, measure.ErrNotStream):
		x.passedOver = record.NotStream
	case errors.Is(err, measure.ErrUnsupportedEncoding):
		x.passedOver = record.UnsupportedEncoding
	default:
		x.passedOver = record.Capacity
	}
	return x.passedOver
}

// Tick tells the time, so that a stall shows while it lasts.
func (x *Exchange) Tick(now Moment) {
	if x.tracker != nil {
		x.tracker.Tick(now)
	}
	if x.socket != nil {
		x.socket.tick(now)
	}
}

// Responded reports whether the response's headers have come.
func (x *Exchange) Responded() bool { return x.responded }

// RespondedAt returns when the response's headers came.
func (x *Exchange) RespondedAt() Moment { return x.respondedAt }

// IsHTTPError reports whether the response has a status of 400 or more.
func (x *Exchange) IsHTTPError() bool { return measure.SkipFor(x.status) == record.HTTPError }

// IsSocket reports whether the bodies are the two directions of a WebSocket. The exchange then asks its Host to Spend
// on just those bytes that it parses.
func (x *Exchange) IsSocket() bool { return x.socket != nil }

// Limit returns the limit of its own at which a socket was let go, or "".
func (x *Exchange) Limit() telemetry.Limit {
	if x.socket == nil {
		return ""
	}
	return x.socket.limit
}

// Settled reports whether the request has its result however it ends.
func (x *Exchange) Settled() bool { return x.IsHTTPError() || x.tracker != nil && x.tracker.Settled() }

// Held returns the bytes of memory that the exchange's buffers take.
func (x *Exchange) Held() int {
	switch {
	case x.tracker != nil:
		return x.tracker.Held()
	case x.socket != nil:
		return x.socket.held()
	case x.upload != nil:
		return x.upload.Held()
	}
	return 0
}

// AppendOpen describes the request, which has not ended, at this time. Of a socket it describes each open turn.
func (x *Exchange) AppendOpen(list []telemetry.Open, now Moment) []telemetry.Open {
	if x.socket != nil {
		return x.socket.appendOpen(list, now)
	}
	open := telemetry.Open{Age: now.At, Waiting: !x.responded}
	x.describe(&open.Record, x.host.Place())
	if x.tracker != nil {
		open.Progress = x.tracker.Progress()
	}
	return append(list, open)
}

// summary returns what the Sink is told of a request that has not ended.
func (x *Exchange) summary() telemetry.Request { return x.summaryAt(x.host.Place()) }

func (x *Exchange) summaryAt(place Place) telemetry.Request {
	r := telemetry.Request{
		RequestID: x.request.id, Traceparent: x.request.traceparent, Tracestate: x.request.tracestate,
		NotModel: !x.mayAskModel(), Provisional: x.request.isHandshake(),
		Route: place.Route, Side: place.Side, LabelValues: place.LabelValues,
		StartedAt: place.StartedAt, EntryDelay: place.EntryDelay,
	}
	if !r.NotModel {
		r.RequestModel = x.model
	}
	return r
}
