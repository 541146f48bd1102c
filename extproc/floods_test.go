package extproc

import (
	"fmt"
	"testing"
	"time"
)

func TestOnlyARunOfFastResponsesClosesTheirDestination(t *testing.T) {
	var f floods
	speech, chat := destination{"llm", "/v1/audio/speech"}, destination{"llm", "/v1/chat/completions"}
	now := time.Hour
	for range 3 * floodStreams {
		now += floodMemory
		if f.note(chat, now); f.has(chat, now) {
			t.Fatal("an occasional fast response made a flood")
		}
	}
	for range floodStreams {
		f.note(speech, now)
	}
	if !f.has(speech, now) || f.has(chat, now) || f.has(speech, now+floodMemory) {
		t.Errorf("the floods are %v", f.sheds)
	}
	for i := range 2 * maxFloods {
		f.note(destination{path: fmt.Sprint(i)}, now)
	}
	if len(f.sheds) > maxFloods {
		t.Errorf("%d destinations are remembered", len(f.sheds))
	}
}
