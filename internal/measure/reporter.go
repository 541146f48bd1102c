package measure

import (
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// framesToIdentify is how many frames may pass before a stream's labels are fixed without a model.
const framesToIdentify = 16

// reporter keeps a stream's counts, and holds them back from the Observer until the stream's labels are fixed.
type reporter struct {
	observer   observe.Observer
	identified bool
	held       []observe.Frame

	keepAlives, split, coalesced int64
	malformed                    map[record.Reason]int64
	irregular                    map[record.Irregularity]int64
}

func (r *reporter) reportFrame(frame observe.Frame) {
	if frame.Split {
		r.split++
	}
	if frame.Coalesced {
		r.coalesced++
	}
	if r.identified {
		r.observer.Frame(frame)
	} else {
		r.held = append(r.held, frame)
	}
}

func (r *reporter) countMalformed(reason record.Reason, n int64) {
	r.malformed = add(r.malformed, reason, n)
	if r.identified {
		r.observer.Malformed(reason, n)
	}
}

func (r *reporter) countIrregular(kind record.Irregularity) {
	r.irregular = add(r.irregular, kind, 1)
	if r.identified {
		r.observer.Irregular(kind, 1)
	}
}

// identify fixes the stream's labels, and passes on what was held back.
func (r *reporter) identify(model, dialect string) {
	r.identified = true
	r.observer.Identify(Name(model), dialect)
	for _, frame := range r.held {
		r.observer.Frame(frame)
	}
	r.held = nil
	for reason, n := range r.malformed {
		r.observer.Malformed(reason, n)
	}
	for kind, n := range r.irregular {
		r.observer.Irregular(kind, n)
	}
}

// add makes the map only when there is something to count, since most streams have nothing.
func add[K comparable](counts map[K]int64, key K, n int64) map[K]int64 {
	counts = orEmpty(counts)
	counts[key] += n
	return counts
}

func orEmpty[K comparable](counts map[K]int64) map[K]int64 {
	if counts == nil {
		return map[K]int64{}
	}
	return counts
}
