package sockets

import (
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/testkit/wsrecording"
)

func TestMadeUpRecordings(t *testing.T) { testRecordings(t, wsrecording.MadeUp(t)) }

func TestSharedRecordings(t *testing.T) { testRecordings(t, wsrecording.Shared(t)) }

func testRecordings(t *testing.T, recordings []wsrecording.Recording) {
	r := startRig(t, harness.Observing)
	ways := map[string]wsframe.Sender{
		"plain": {}, "fragmented": {FragmentBytes: 90}, "compressed": {Compressed: true},
		"both": {Compressed: true, FragmentBytes: 30},
	}
	for way, sender := range ways {
		for _, recording := range recordings {
			c := r.dial(t, recording.Name+"-"+way, recording.Path, sender)
			c.send(recording.Messages...)
			c.server.Close()
		}
	}
	for way := range ways {
		for _, recording := range recordings {
			recording.Name += "-" + way
			// A socket with no turn was refused, and has a record of its own.
			recording.Check(t, r.records(t, recording.Name, max(1, len(recording.Turns))))
		}
	}
}
