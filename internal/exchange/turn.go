package exchange

import (
	"cmp"
	"slices"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// turn is one answer inside a socket, and a request like any other.
type turn struct {
	// answer is nil until the answer begins.
	answer *measure.Turn
	socket *socket
	// start counts from the socket's handshake, and the turn's own times from start.
	start   Moment
	opening dialect.Opening
	// watch is nil while the turn may turn out to be none.
	watch  telemetry.Watch
	number int
}

// Open starts a turn at the time of the current message.
func (s *socket) Open(opening dialect.Opening) dialect.Turn {
	t := &turn{socket: s, start: s.now, opening: opening}
	s.turns = append(s.turns, t)
	if opening.Start == dialect.Requested {
		t.watch = s.x.beginWatch(t.summary())
	}
	return t
}

// Take gives the turn the current message.
func (t *turn) Take() {
	s := t.socket
	now := t.since(s.now)
	if t.answer == nil {
		t.begin(now)
	}
	t.answer.Take(now, s.chunks, s.message)
}

// Note gives the turn the current message, untimed.
func (t *turn) Note() { t.answer.Note(t.socket.message) }

// Settled reports whether the answer has its result however it ends.
func (t *turn) Settled() bool { return t.answer != nil && t.answer.Settled() }

// End reports the turn.
func (t *turn) End() {
	end := t.since(t.socket.now)
	t.report(&telemetry.Ended{Result: t.answer.Finish(end, measure.CleanEnd), Length: end.At})
}

// Refuse reports the turn as an HTTP error.
func (t *turn) Refuse(status int, errorType string) {
	var ended telemetry.Ended
	ended.Status, ended.Skipped, ended.ErrorType = status, record.HTTPError, errorType
	ended.ErrorSource, ended.Operation = record.FromUpstream, t.socket.conversation.Dialect().Operation
	setWait(&ended, t.since(t.socket.now), t.startKind())
	t.report(&ended)
}

// Doubt stops counting the turn as one that waits.
func (t *turn) Doubt() {
	if t.watch != nil {
		t.watch.Withdraw()
		t.watch = nil
	}
}

// Withdraw forgets the turn.
func (t *turn) Withdraw() {
	t.leave()
	t.Doubt()
}

func (t *turn) begin(at Moment) {
	x, request := t.socket.x, t.summary()
	if t.watch == nil {
		t.watch = x.beginWatch(request)
	}
	t.takeNumber()
	t.watch.Respond(request)
	t.answer = measure.NewTurn(measure.Config{
		Headers: at, Start: t.startKind(),
		StallAfter: x.options.StallAfter, IgnoreDefects: x.options.IgnoreDefects, Timeline: x.options.Timelines,
	}, t.opening.NewReader(), t.watch)
}

// interrupt ends the turn with its socket. It reports whether the turn's record tells of that.
func (t *turn) interrupt(last hangUp) (told bool) {
	end := t.since(last.At)
	var ended telemetry.Ended
	switch {
	case t.watch == nil:
		t.leave()
		return false
	case t.answer != nil:
		told = !t.answer.Settled()
		ended.Result, ended.Length = t.finishWith(last, told), end.At
	case last.Lost != "":
		told, ended.Length = true, end.At
	default:
		t.begin(end)
		told, ended.Result = true, t.finishWith(last, true)
		setWait(&ended, end, t.startKind())
	}
	switch {
	case !told:
	case ended.Outcome == "":
		ended.Skipped = last.Lost
	case ended.Outcome == record.Aborted:
		ended.AbortCause, ended.GatewayReason = cmp.Or(last.Cause, record.UnknownCause), last.GatewayReason
	default:
		ended.CloseCode = last.errorCode
	}
	t.report(&ended)
	return told
}

func (t *turn) finishWith(last hangUp, isUnsettled bool) observe.Result {
	how := measure.CleanEnd
	switch {
	case last.Lost != "":
		how = measure.Dropped
	case last.Cut:
		how = measure.Abort
	case last.errorCode != 0 && isUnsettled:
		t.answer.Fail()
	}
	return t.answer.Finish(t.since(last.At), how)
}

// abandon frees the answer's reader after a panic has left it in an unknown state.
func (t *turn) abandon() {
	answer := t.answer
	t.answer = nil
	if answer != nil {
		answer.Discard()
	}
}

func (t *turn) report(ended *telemetry.Ended) {
	t.leave()
	t.takeNumber()
	place := t.place()
	ended.Status, ended.LabelValues = cmp.Or(ended.Status, switchingProtocols), place.LabelValues
	// The socket's longest pause may lie in any of its turns.
	if len(ended.Uncertain) == 0 {
		place.TapPause = nil
	}
	t.describe(&ended.Record, place)
	t.socket.describeRetries(&ended.Record, place.Retries)
	t.socket.x.report(ended, t.watch)
}

func (t *turn) leave() {
	s := t.socket
	s.turns = slices.DeleteFunc(s.turns, func(other *turn) bool { return other == t })
}

// takeNumber comes as late as it can, so that a withdrawn turn leaves no hole in the count.
func (t *turn) takeNumber() {
	if t.number == 0 {
		t.socket.numbered++
		t.number = t.socket.numbered
	}
}

// since turns a time of the socket into one of the turn.
func (t *turn) since(now Moment) Moment { return Moment{At: max(0, now.At-t.start.At), Blur: now.Blur} }

func (t *turn) startKind() measure.Start {
	switch {
	case t.opening.Start == dialect.Unseen:
		return measure.UnknownStart
	case t.start.Blur > 0:
		return measure.BlurredStart
	}
	return measure.ExactStart
}

// place is the socket's, without what only its handshake went through.
func (t *turn) place() Place {
	place := t.socket.x.host.Place()
	place.EntryDelay, place.GatewayDelay, place.Uncertain = nil, nil, nil
	if !place.StartedAt.IsZero() {
		place.StartedAt = place.StartedAt.Add(t.start.At)
	}
	return place
}

func (t *turn) model() string { return cmp.Or(t.opening.Model, t.socket.model()) }

func (t *turn) describe(r *record.Record, place Place) {
	t.socket.x.describe(r, place)
	r.Transport, r.Turn, r.NotModel = record.WebSocket, t.number, false
	r.RequestModel, r.StreamRequested = t.model(), nil
}

func (t *turn) summary() telemetry.Request {
	r := t.socket.x.summaryAt(t.place())
	r.Transport, r.NotModel, r.RequestModel, r.Provisional = record.WebSocket, false, t.model(), true
	return r
}
