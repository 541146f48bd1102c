package livepage

import (
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// entry is a request that has ended, as a page reads it.
type entry struct {
	*record.Record
	// serial rises with each request. It starts from the clock, so a page left open does not confuse two processes.
	serial int64
	// at is its end, from the start of the history.
	at, length time.Duration
	evidenceAt []time.Duration
	// timeline is still packed, since few entries are ever drawn.
	timeline []byte
}

// run is an observe.Run with its times in seconds.
type run struct {
	from, to          float32
	frames, malformed int64
	output            bool
}

// pack writes an entry as numbers of varying length, with times in microseconds, and then its record as JSON.
func pack(e *telemetry.Ended, serial int64, at time.Duration) ([]byte, error) {
	var timeline []byte
	var last int64
	for _, r := range e.Timeline {
		from, to := r.From.Microseconds(), r.To.Microseconds()
		framesAndOutput := 2 * int64(r.Frames)
		if r.Output {
			framesAndOutput++
		}
		timeline = appendNumbers(timeline, from-last, to-from, framesAndOutput, int64(r.Malformed))
		last = to
	}
	const typicalSize = 2048
	message := make([]byte, 0, typicalSize)
	message = appendNumbers(message, serial, at.Microseconds(), e.Length.Microseconds(), int64(len(e.EvidenceAt)))
	for _, moment := range e.EvidenceAt {
		message = appendNumbers(message, moment.Microseconds())
	}
	message = appendNumbers(message, int64(len(timeline)))
	message = append(message, timeline...)
	text, err := json.Marshal(&e.Record)
	return append(message, text...), err
}

func appendNumbers(to []byte, numbers ...int64) []byte {
	for _, number := range numbers {
		to = binary.AppendVarint(to, number)
	}
	return to
}

// packed is the unread part of what pack wrote.
type packed []byte

func (p *packed) number() int64 {
	number, size := binary.Varint(*p)
	*p = (*p)[size:]
	return number
}

func (p *packed) duration() time.Duration { return time.Duration(p.number()) * time.Microsecond }

func unpack(message packed) (*entry, error) {
	e := &entry{serial: message.number(), at: message.duration(), length: message.duration()}
	for range message.number() {
		e.evidenceAt = append(e.evidenceAt, message.duration())
	}
	size := message.number()
	e.timeline = append(e.timeline, message[:size]...)
	return e, json.Unmarshal(message[size:], &e.Record)
}

func (e *entry) runs() (runs []run) {
	var to time.Duration
	for rest := packed(e.timeline); len(rest) > 0; {
		from := to + rest.duration()
		to = from + rest.duration()
		framesAndOutput := rest.number()
		runs = append(runs, run{
			from: float32(from.Seconds()), to: float32(to.Seconds()),
			frames: framesAndOutput / 2, output: framesAndOutput%2 == 1, malformed: rest.number(),
		})
	}
	return runs
}
