package exchange

import (
	"cmp"
	"errors"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/measure/websocket"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// switchingProtocols is the HTTP status of a handshake that succeeds.
const switchingProtocols = 101

// maxOpenTurns limits the turns of one socket that have been asked for and have not ended.
const maxOpenTurns = 128

var (
	errNotModel     = errors.New("the socket is not a model's")
	errTooManyTurns = errors.New("the socket has too many open turns")
)

// socket follows a WebSocket from its handshake on. Each turn is reported as a request, and the socket itself only if
// it fails between turns.
type socket struct {
	x              *Exchange
	client, server direction
	conversation   *dialect.Conversation

	// now is when the latest chunk arrived, chunks its number, and message the one that is being read.
	now     Moment
	chunks  int64
	message *websocket.Message

	turns []*turn
	// numbered counts the turns that have begun.
	numbered int
	// toldRetries reports that a record has had the handshake's retries.
	toldRetries bool
	// over reports that all that there is to report has been.
	over bool
	// limit is the socket's own limit at which it was let go, if any.
	limit telemetry.Limit
}

// direction is one half of a socket, as the handler of its frames.
type direction struct {
	socket     *socket
	frames     *websocket.Reader
	fromClient bool
	// heard reports that any of its bytes have come.
	heard bool
}

// upgrade takes the end of a handshake, which is no request of its own.
func (x *Exchange) upgrade(at Moment) {
	x.watch.Withdraw()
	x.watch = nil
	s := &socket{x: x, now: at}
	s.client, s.server = direction{socket: s, fromClient: true}, direction{socket: s}
	s.client.frames, s.server.frames = websocket.NewReader(&s.client), websocket.NewReader(&s.server)
	s.conversation = dialect.NewConversation(x.request.path, s)
	x.socket = s
}

// write takes a chunk, and sets the exchange's reason to want no more.
func (d *direction) write(at Moment, chunk []byte) {
	s, x := d.socket, d.socket.x
	if len(chunk) == 0 || x.passedOver != "" {
		return
	}
	s.now, d.heard = at, true
	s.chunks++
	switch err := d.frames.Write(chunk); {
	case s.over, err != nil && s.conversation.Dialect() == nil:
		x.passedOver = record.NotStream
	case errors.Is(err, websocket.ErrProtocol):
		x.passedOver = record.UnsupportedEncoding
	case err != nil:
		x.passedOver, s.limit = record.Capacity, limitOf(err)
	}
}

func limitOf(err error) telemetry.Limit {
	switch {
	case errors.Is(err, websocket.ErrTooLarge):
		return observe.LimitFrameBytes
	case errors.Is(err, websocket.ErrInflatesMuch):
		return telemetry.LimitDecompression
	case errors.Is(err, errTooManyTurns):
		return telemetry.LimitOpenTurns
	}
	return ""
}

func (d *direction) NeedsRest(head []byte, isBinary bool) bool {
	return d.socket.conversation.NeedsRest(head, isBinary, d.fromClient)
}

func (d *direction) Spend(bytes int) bool { return d.socket.x.host.Spend(bytes) }

func (d *direction) Message(m *websocket.Message) error {
	s := d.socket
	s.message = m
	switch {
	case !s.conversation.Take(m, d.fromClient):
		return errNotModel
	case len(s.turns) > maxOpenTurns:
		return errTooManyTurns
	}
	return nil
}

// Closed takes the first close frame, which tells who ended the socket. The other side only echoes it.
func (d *direction) Closed(code int) {
	const normal, goingAway = 1000, 1001
	s := d.socket
	last := hangUp{End: End{At: s.now}}
	switch {
	case d.fromClient:
		last.Cut, last.Cause = true, record.ClientLeft
	case code != normal && code != goingAway && code != websocket.NoStatus:
		last.errorCode = code
	case !s.client.heard && len(s.turns) > 0:
		last.Cut = true // The client's half is not being passed on, so this may be the echo of its close.
	}
	s.finish(last)
}

// hangUp is how a socket ended. With neither an errorCode, Cut nor Lost, the server ended it in good order.
type hangUp struct {
	End
	// errorCode is that of a close frame by which the server reported a failure.
	errorCode int
}

// end takes the end of the exchange.
func (s *socket) end(end End) {
	if !s.over {
		end.Lost = cmp.Or(s.x.passedOver, end.Lost)
		s.finish(hangUp{End: end})
	}
}

// finish ends the open turns, and reports the socket itself if none of them tells what happened to it.
func (s *socket) finish(last hangUp) {
	told := false
	for len(s.turns) > 0 {
		told = s.turns[0].interrupt(last) || told
	}
	s.over = true
	switch {
	case s.conversation.Dialect() == nil:
		s.report(last, record.Record{Skipped: record.NotStream})
	case told:
	case last.errorCode != 0:
		s.report(last, record.Record{Outcome: record.Error, CloseCode: last.errorCode})
	case last.Lost == record.Shutdown, last.Lost == record.Disconnected:
	case last.Lost != "": // The call goes on, and its next turns will not be seen.
		s.report(last, record.Record{Skipped: last.Lost})
	case last.Cut && s.conversation.IsCall() && last.Cause != record.ClientLeft && last.Cause != record.IdleTimeout:
		cause := cmp.Or(last.Cause, record.UnknownCause)
		s.report(last, record.Record{Outcome: record.Aborted, AbortCause: cause, GatewayReason: last.GatewayReason})
	}
}

// report reports the socket as a request of its own.
func (s *socket) report(last hangUp, r record.Record) {
	x := s.x
	ended := telemetry.Ended{Result: observe.Result{Record: r}, Length: last.At.At}
	place, d := x.host.Place(), s.conversation.Dialect()
	x.describe(&ended.Record, place)
	s.describeRetries(&ended.Record, place.Retries)
	ended.Status, ended.LabelValues, ended.NotModel = switchingProtocols, place.LabelValues, d == nil
	ended.RequestModel, ended.StreamRequested = "", nil
	request := x.summaryAt(place)
	if d != nil {
		ended.Transport, ended.RequestModel = record.WebSocket, s.model()
		ended.Dialect, ended.Operation = d.Name, d.Operation
	}
	request.NotModel, request.RequestModel, request.Transport = ended.NotModel, ended.RequestModel, ended.Transport
	x.report(&ended, x.beginWatch(request))
}

// describeRetries gives the handshake's retries to one record, once all of them are known. A turn's times do not
// include the wait for them.
func (s *socket) describeRetries(r *record.Record, retries Retries) {
	if !s.toldRetries && len(retries.Failed) == retries.Attempts-1 {
		retries.describe(r)
		r.RetryWait, s.toldRetries = nil, true
	}
}

// model returns the model that the socket asked for.
func (s *socket) model() string { return cmp.Or(s.x.model, s.conversation.Model()) }

func (s *socket) tick(now Moment) {
	for _, t := range s.turns {
		if t.answer != nil {
			t.answer.Tick(t.since(now))
		}
	}
}

func (s *socket) abandon() {
	for _, t := range s.turns {
		t.abandon()
	}
}

func (s *socket) held() int { return s.client.frames.Held() + s.server.frames.Held() }

func (s *socket) appendOpen(list []telemetry.Open, now Moment) []telemetry.Open {
	for _, t := range s.turns {
		if t.watch == nil {
			continue
		}
		open := telemetry.Open{Age: t.since(now).At, Waiting: t.answer == nil}
		t.describe(&open.Record, t.place())
		if t.answer != nil {
			open.Progress = t.answer.Progress()
		}
		list = append(list, open)
	}
	return list
}
