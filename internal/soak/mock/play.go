package mock

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// resetGrace lets a proxy pass on the headers before a reset, which it would otherwise turn into a 503.
const resetGrace = 250 * time.Millisecond

var (
	errEnd   = errors.New("the fault ends the body")
	errReset = errors.New("the fault resets the connection")
)

// player paces one stream and applies its fault.
type player struct {
	plan
	wire    *wire
	failure []event
	tally   refclient.Tally
	began   time.Time
	due     time.Time // Of the latest paced frame. Counting from it keeps late timers from adding up.
	content int       // Content frames so far.
	struck  bool
}

func play(ctx context.Context, w http.ResponseWriter, p plan, events iter.Seq2[event, error], failure []event) Record {
	pl := &player{plan: p, wire: openWire(w, p), failure: failure, began: time.Now()}
	pl.due = pl.began.Add(p.jittered(p.FirstFrame))
	pl.struck = slices.Contains([]Fault{Split, SplitPrefix, Coalesce}, p.fault)
	var err error
	for e, sourceErr := range events {
		if err = sourceErr; err == nil {
			err = pl.step(ctx, e)
		}
		if err != nil {
			break
		}
	}
	if err == nil || errors.Is(err, errEnd) {
		err = pl.wire.end()
	}
	record := Record{Account: pl.tally.End(err == nil)}
	if pl.struck {
		record.Fault = p.fault
	}
	return record
}

func (p *player) step(ctx context.Context, e event) error {
	strikes := e.Output && p.content == p.faultAt
	if e.Output {
		if p.content > 0 {
			p.due = p.due.Add(p.jittered(p.Interval))
		}
		p.content++
	}
	if strikes && p.fault == Stall {
		p.due = time.Now().Add(max(0, time.Until(p.due)) + p.Stall)
	}
	if err := sleep(ctx, time.Until(p.due)); err != nil {
		return err
	}
	if strikes {
		return p.strike(ctx, e)
	}
	return p.send(e)
}

func (p *player) send(events ...event) error {
	for _, e := range events {
		if err := p.wire.write(e.bytes()); err != nil {
			return err
		}
		p.tally.Add(e.Meaning)
	}
	return nil
}

// strike sends what the fault makes of a content frame.
func (p *player) strike(ctx context.Context, e event) error {
	damage := refclient.Meaning{Malformed: string(p.fault)}
	damaged := func(parts ...[]byte) event {
		return event{name: e.name, data: slices.Concat(parts...), Meaning: refclient.Meaning{Frame: true, Malformed: damage.Malformed}}
	}
	var err error
	switch p.fault {
	case InvalidUTF8:
		at := bytes.LastIndexByte(e.data, '"')
		err = p.send(damaged(e.data[:at], []byte{0xff}, e.data[at:]))
	case DoublePrefix:
		err = p.send(damaged([]byte("data: "), e.data))
	case MissingSeparator:
		err = p.send(damaged(e.data, []byte("\ndata: "), e.data))
	case InvalidJSON:
		err = p.send(damaged(e.data[:bytes.LastIndexByte(e.data, '}')]))
	case StrayLine:
		err = p.send(e, event{raw: []byte("worker 3 restarted\n\n"), Meaning: damage})
	case Unterminated:
		cut := damaged(e.data[:len(e.data)/2]).bytes()
		err = cmp.Or(p.send(event{raw: bytes.TrimRight(cut, "\n"), Meaning: damage}), errEnd)
	case BadEncoding:
		p.tally.Add(damage)
		err = cmp.Or(p.wire.corrupt(), errEnd)
	case Truncate:
		err = errEnd
	case Reset:
		err = cmp.Or(sleep(ctx, time.Until(p.began.Add(resetGrace))), errReset)
	case InBandError:
		err = cmp.Or(p.send(p.failure...), errEnd)
	case Stall:
		err = p.send(e)
	default:
		return p.send(e)
	}
	p.struck = true
	return err
}
