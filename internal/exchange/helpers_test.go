package exchange

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/testkit/wsrecording"
	"github.com/ssetap/ssetap/sse/record"
)

// canary stands for a credential, a prompt or speech.
const canary = wsrecording.CloseReason

// rig is an exchange with its Host and its Sink. It fails the test if the Sink's contract is broken, or if a canary
// reaches it.
type rig struct {
	Exchange
	t       testing.TB
	place   Place
	records []record.Record
	// operation is that of the latest request to end.
	operation string
	// open counts the watches that have not ended, and stalled those that are stalled.
	open, stalled int
	// budget is unlimited if it is 0.
	spent, budget int

	client, server wsframe.Sender
	// cut is how the bytes of a socket are cut into chunks.
	cut func([]byte) [][]byte
	now time.Duration
}

var handshakeTime = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func newRig(t testing.TB, request Request, target string) *rig {
	r := &rig{t: t, place: Place{Route: "voice", StartedAt: handshakeTime}, client: wsframe.Sender{Masked: true}}
	r.cut = func(wire []byte) [][]byte { return [][]byte{wire} }
	request.SetTarget(target)
	request.SetHeader("x-request-id", "r1")
	request.SetHeader("authorization", canary)
	r.Begin(&Options{Sink: (*rigSink)(r), StallAfter: 10 * time.Second}, r, request)
	return r
}

func handshake() Request {
	request := Request{Method: "GET", SeesBothWays: true}
	request.SetHeader("upgrade", "WebSocket")
	request.SetHeader("sec-websocket-protocol", "realtime, openai-insecure-api-key."+canary)
	return request
}

// dial returns a rig whose socket is open.
func dial(t testing.TB, target string) *rig {
	r := newRig(t, handshake(), target)
	if skip := r.Respond(Moment{}, Response{Status: 101}); skip != "" || r.open != 0 {
		t.Fatalf("the handshake gave %q, and left %d requests open", skip, r.open)
	}
	return r
}

func (r *rig) Place() Place { return r.place }

func (r *rig) Spend(n int) bool {
	r.spent += n
	return r.budget == 0 || r.spent <= r.budget
}

// send returns why the exchange wants no more, or "".
func (r *rig) send(m wsrecording.Message) record.Skip {
	r.now = max(r.now, m.At())
	now := Moment{At: r.now}
	if m.FromClient() {
		for _, chunk := range r.cut(m.Wire(&r.client)) {
			r.RequestBody(now, chunk)
		}
	} else {
		for _, chunk := range r.cut(m.Wire(&r.server)) {
			r.ResponseBody(now, chunk)
		}
	}
	return r.ResponseBody(now, nil)
}

// play sends a script. Each line has a time in seconds, > for the client or < for the server, and then a text message,
// "close CODE" or "bytes N".
func (r *rig) play(script string) (skip record.Skip) {
	for line := range strings.Lines(script) {
		parts := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if len(parts) < 3 {
			continue
		}
		m := wsrecording.Message{From: map[string]string{">": "client", "<": "server"}[parts[1]], Text: parts[2]}
		m.Seconds, _ = strconv.ParseFloat(parts[0], 64)
		var size int
		_, _ = fmt.Sscanf(m.Text, "close %d", &m.Close)
		if _, err := fmt.Sscanf(m.Text, "bytes %d", &size); err == nil {
			m.Binary = make([]byte, size)
		}
		skip = r.send(m)
	}
	return skip
}

// end ends the exchange, now unless the End says when.
func (r *rig) end(end End) []record.Record {
	end.At.At = max(end.At.At, r.now)
	r.End(end)
	if r.open != 0 || r.stalled != 0 {
		r.t.Errorf("%d requests are still open, and %d stalled", r.open, r.stalled)
	}
	return r.records
}

// expect compares the records with JSON objects of the fields that matter, in which null means absent.
func expect(t testing.TB, records []record.Record, want ...string) {
	t.Helper()
	all, _ := json.Marshal(records)
	var got []map[string]any
	if err := json.Unmarshal(all, &got); err != nil || len(got) != len(want) {
		t.Errorf("want %d records, got %s", len(want), all)
		return
	}
	for i := range want {
		var fields map[string]any
		if err := json.Unmarshal([]byte(want[i]), &fields); err != nil {
			t.Fatal(err)
		}
		for name, value := range fields {
			if fmt.Sprint(got[i][name]) != fmt.Sprint(value) {
				t.Errorf("record %d: %s is %v, want %v", i+1, name, got[i][name], value)
			}
		}
	}
}

type rigSink rig

func (s *rigSink) Begin(request telemetry.Request) telemetry.Watch {
	s.open++
	s.check(request)
	return &rigWatch{sink: s, mayWithdraw: request.Provisional}
}

func (s *rigSink) LimitHit(telemetry.Limit) {}

func (s *rigSink) Paused(time.Duration) {}

func (s *rigSink) check(told any) {
	if text, _ := json.Marshal(told); strings.Contains(string(text), canary) {
		s.t.Errorf("a canary is in %s", text)
	}
}

type rigWatch struct {
	telemetry.Unwatched
	sink               *rigSink
	mayWithdraw, ended bool
}

func (w *rigWatch) Respond(request telemetry.Request) {
	w.mayWithdraw = false
	w.sink.check(request)
}

func (w *rigWatch) Identify(model, _ string) { w.sink.check(model) }

func (w *rigWatch) Stalled(stalled bool) {
	if stalled {
		w.sink.stalled++
	} else {
		w.sink.stalled--
	}
}

func (w *rigWatch) End(ended telemetry.Ended) {
	w.close()
	w.sink.check(ended.Record)
	w.sink.operation = ended.Operation
	if !ended.Unrecorded {
		w.sink.records = append(w.sink.records, ended.Record)
	}
}

func (w *rigWatch) Withdraw() {
	if !w.mayWithdraw {
		w.sink.t.Error("a request that has arrived was withdrawn")
	}
	w.close()
}

func (w *rigWatch) close() {
	if w.ended {
		w.sink.t.Error("a request ended twice")
	}
	w.ended = true
	w.sink.open--
}
