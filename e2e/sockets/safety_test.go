package sockets

import (
	"strings"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/measure/websocket"
	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
)

// Each send fails unless every byte arrives unchanged.
func TestKillingOrFreezingTheTapEndsNoCall(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			harness.BothForms(t, func(t *testing.T, form harness.Form) {
				r := startRig(t, form)
				c := r.dial(t, "call", realtime, wsframe.Sender{})
				c.send(wholeTurn...)
				if form.Name == harness.Observing.Name {
					r.records(t, "call", 1)
				}
				c.send(speaking...)

				harness.Must(t, r.tap.Signal(signal))
				defer func() { _ = r.tap.Signal(syscall.SIGCONT) }() // A tap that was killed is past caring.
				for range 400 {                                      // This is far more than Envoy buffers for the tap.
					c.send(heard, spoken)
				}
				c.send(done)
				r.dial(t, "later", realtime, wsframe.Sender{}).send(wholeTurn...)
				c.send(closeBy("client", 1000), closeBy("server", 1000))
			})
		})
	}
}

func TestInlineASocketPassesUnread(t *testing.T) {
	r := startRig(t, harness.Inline)
	r.dial(t, "call", realtime, wsframe.Sender{}).send(wholeTurn...)
	r.tap.Await(1, "ssetap_skipped_total", "reason", "not_stream")
	r.tap.Await(0, "ssetap_requests_ended_total", "traffic", "model")
}

func TestPastALimitOnlyThatSocketIsLetGo(t *testing.T) {
	r := startRig(t, harness.Observing)
	bomb, other := r.dial(t, "bomb", realtime, wsframe.Sender{Compressed: true}), r.dial(t, "other", realtime, wsframe.Sender{})
	other.send(speaking...)
	bomb.send(speaking...)
	bomb.send(server(strings.Repeat(" ", websocket.MaxMessageBytes+1)))
	if got := r.records(t, "bomb", 1)[0]; got.State != "unknown" || got.Skipped != "capacity" {
		t.Errorf("got %+v", got)
	}
	bomb.send(done)
	other.send(done)
	if got := r.records(t, "other", 1)[0]; got.State != "ok" {
		t.Errorf("got %+v", got)
	}
}
