package mock

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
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

// channel takes a stream's events to the client: the body of a response, or a socket.
type channel interface {
	write(event []byte) error
	// breakOff does what a fault that ends the stream does to the channel itself.
	breakOff(Fault) error
	// end follows the last event.
	end() error
}

// sendStream makes up an answer and streams it. The API must allow the plan's fault.
func sendStream(ctx context.Context, to channel, api *api, r request, p plan) Record {
	a := newAnswer(api, r, p)
	a.faultAt = min(a.faultAt, max(0, a.tokens()-1)) // A tool call has frames even if none were asked for.
	if p.fault == FailedFinish {
		a = a.cutAt(a.faultAt)
	}
	record := play(ctx, to, api, a.plan, a.events(api.stream))

	// What the mock says of the answer's own faults follows from how it made the answer, not from reading it.
	defect := p.fault
	if len(a.blocks) == 0 {
		defect = EmptyAnswer // An answer of no frames is empty, fault or no fault.
	}
	hasDefect := record.Outcome == refclient.Complete && defect.IsDefect() && api.allows(defect)
	if hasDefect {
		record.Defects = map[string]int{string(defect): 1}
	}
	if hasDefect && defect == p.fault || record.Outcome == refclient.Error && p.fault == FailedFinish {
		record.Fault = p.fault
	}
	return record
}

// player paces one stream, and applies its fault if that is one of delivery or framing.
type player struct {
	plan
	api     *api
	channel channel
	tally   refclient.Tally
	began   time.Time
	due     time.Time // When the latest paced frame was due. Counting from it keeps late timers from adding up.
	events  int       // Events so far.
	content int       // Content frames so far.
	struck  bool
}

func play(ctx context.Context, to channel, api *api, p plan, events iter.Seq2[event, error]) Record {
	pl := &player{plan: p, api: api, channel: to, began: time.Now()}
	pl.due = pl.began.Add(p.jittered(p.FirstFrame))
	pl.struck = slices.Contains([]Fault{Split, SplitPrefix, Coalesce}, p.fault)
	err := pl.run(ctx, events)
	if err == nil || errors.Is(err, errEnd) {
		err = pl.channel.end()
	}
	record := Record{Account: pl.tally.End(err == nil)}
	if pl.struck {
		record.Fault = p.fault
	}
	return record
}

func (p *player) run(ctx context.Context, events iter.Seq2[event, error]) error {
	for e, err := range events {
		if err != nil {
			return err
		}
		if err := p.step(ctx, e); err != nil {
			return err
		}
		p.events++
	}
	return nil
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
	if err := p.awaitDue(ctx); err != nil {
		return err
	}
	if strikes {
		return p.strike(ctx, e)
	}
	return p.send(e)
}

// awaitDue waits until the next frame is due, with keep-alives if the plan and the framing have them.
func (p *player) awaitDue(ctx context.Context) error {
	keepAlive := p.api.framing.keepAlive
	for p.KeepAlive > 0 && keepAlive != nil && time.Until(p.due) > p.KeepAlive {
		if err := sleep(ctx, p.KeepAlive); err != nil {
			return err
		}
		if err := p.channel.write(keepAlive); err != nil {
			return err
		}
	}
	return sleep(ctx, time.Until(p.due))
}

func (p *player) send(events ...event) error {
	for _, e := range events {
		if err := p.channel.write(p.api.framing.bytes(e)); err != nil {
			return err
		}
		p.tally.Add(e.Meaning)
	}
	return nil
}

// strike sends what the fault makes of a content frame.
func (p *player) strike(ctx context.Context, e event) error {
	damage := refclient.Meaning{Malformed: string(p.fault)}
	damagedFrame := refclient.Meaning{Frame: true, Malformed: string(p.fault)}
	damaged := func(parts ...[]byte) event {
		return event{name: e.name, data: slices.Concat(parts...), Meaning: damagedFrame}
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
	case BadChecksum:
		message := p.api.framing.encode(e)
		message[len(message)-1] ^= 0xff // The checksum of the whole message comes last.
		err = p.send(event{raw: message, Meaning: damagedFrame})
	case StrayLine:
		err = p.send(e, event{raw: []byte("worker 3 restarted\n\n"), Meaning: damage})
	case ForeignFrame:
		err = p.send(e, foreignFrame(p.api))
	case Unterminated:
		whole := p.api.framing.encode(e)
		err = cmp.Or(p.send(event{raw: whole[:len(whole)-len(e.data)/2], Meaning: damage}), errEnd)
	case BadEncoding:
		p.tally.Add(damage)
		err = cmp.Or(p.channel.breakOff(p.fault), errEnd)
	case Truncate:
		err = cmp.Or(p.channel.breakOff(p.fault), errEnd)
	case Close:
		p.tally.Add(refclient.Meaning{Error: true})
		err = cmp.Or(p.channel.breakOff(p.fault), errEnd)
	case BargeIn:
		err = cmp.Or(p.send(p.api.bargeIn()...), errEnd)
	case Reset:
		err = cmp.Or(sleep(ctx, time.Until(p.began.Add(resetGrace))), errReset)
	case InBandError:
		err = cmp.Or(p.send(p.api.failure(p.errorType, p.events)...), errEnd)
	case Stall:
		err = p.send(e)
	default:
		return p.send(e)
	}
	p.struck = true
	return err
}

// foreignFrame returns text in a dialect that is not the API's, as a gateway sends when it fails to translate.
func foreignFrame(api *api) event {
	if api == &anthropicAPI {
		return frame(completion("mock", chatChunk, object{"delta": object{"content": word(0)}}, nil))
	}
	return typed("content_block_delta", object{"index": 0, "delta": object{"type": "text_delta", "text": word(0)}})
}
