package extproc

import (
	"strconv"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const ms = time.Millisecond

func stamped(m *pb.ProcessingRequest, at time.Time) *pb.ProcessingRequest {
	stamp := structpb.NewStringValue(strconv.FormatInt(at.UnixMicro(), 10))
	m.MetadataContext = &corev3.Metadata{FilterMetadata: map[string]*structpb.Struct{
		"ssetap": {Fields: map[string]*structpb.Value{"at": stamp}},
	}}
	return m
}

func TestStampsTakeThePlaceOfTheTapsClock(t *testing.T) {
	f := serve(t, nil)
	arrived := time.Now().Add(time.Hour).Truncate(time.Microsecond) // The two machines' clocks need not agree.
	play := func(headersStamped bool, pairs ...string) telemetry.Ended {
		e := f.open(true, pairs...)
		e.tell(with(requestHeaders(), "request.time", arrived.Format(time.RFC3339Nano)))
		headers := responseHeaders(":status", "200", "content-type", "text/event-stream")
		if headersStamped {
			stamped(headers, arrived.Add(100*ms))
		}
		e.tell(headers)
		e.tell(stamped(body(word, false), arrived.Add(300*ms)))
		e.tell(stamped(body(word+"data: [DONE]\n\n", true), arrived.Add(1000*ms)))
		return f.expectEnd(record.Complete, "")
	}
	r := play(true)
	if !r.EnvoyClock || !r.StartedAt.Equal(arrived) || *r.Headers != 0.1 || *r.FirstOutput != 0.3 || *r.InterFrameMax != 0.7 {
		t.Errorf("%+v", r.Record)
	}
	if play(false).EnvoyClock || play(true, sideMetadata, "backend").EnvoyClock {
		t.Error("the tap used stamps that are one message behind")
	}
}

func TestTimeline(t *testing.T) {
	const arrived, start = 1e15, time.Hour
	stamp := func(d time.Duration) int64 { return arrived + d.Microseconds() }
	paused := func() *timeline {
		// The request came at start, and the tap read it and its response headers 400 ms later.
		read := clock.Moment{At: start + 400*ms, Blur: 500 * ms}
		line := &timeline{start: read, arrived: arrived}
		line.useStamps(stamp(50 * ms))
		line.note(read, stamp(50*ms))
		return line
	}

	line := paused()
	if now := line.note(clock.Moment{At: start + 401*ms, Blur: 501 * ms}, stamp(70*ms)); now != (measure.Moment{At: 70 * ms}) {
		t.Errorf("a chunk that came in the pause is at %+v", now)
	}
	line.note(clock.Moment{At: start + 601*ms}, stamp(600*ms))
	if now := line.since(clock.Moment{At: start + 1001*ms}); now.At != time.Second || line.startKind() != measure.ExactStart {
		t.Errorf("once the tap has caught up, its own clock gives %+v", now)
	}
	if end := line.notBeforeLast(measure.Moment{At: ms}); end.At != 600*ms {
		t.Errorf("the end is at %v, before the last message", end.At)
	}

	line = paused()
	line.noteFromClient(measure.Moment{At: 90 * ms})
	if now := line.note(clock.Moment{At: start + 441*ms}, stamp(80*ms)); now.At != 80*ms || !line.stamped {
		t.Errorf("after a client's message that was read late, a stamp gave %+v", now)
	}

	for _, step := range []time.Duration{-time.Minute, time.Minute} {
		line = paused()
		if now := line.note(clock.Moment{At: start + 500*ms}, stamp(step)); now.At != 150*ms || line.stamped {
			t.Errorf("a step of %v in Envoy's clock gave %+v", step, now)
		}
	}
}

func TestAWaitingMessageKeepsTheTimeOfItsRead(t *testing.T) {
	t.Parallel()
	const held = 400 * ms
	blocked, freed := make(chan struct{}, 1), make(chan struct{})
	f := serve(t, func(f *fixture, _ *Config) {
		f.onFrame = func(r telemetry.Request) {
			if r.RequestID == "held" && len(blocked) == 0 {
				blocked <- struct{}{}
				<-freed
			}
		}
	})
	// The other stream's reply shows that the tap has read all that was sent before it.
	other := f.begin(false, "other")
	sent := time.Now()
	e := f.begin(true, "held")
	e.tell(body(word, false))
	e.tell(body(word+"data: [DONE]\n\n", true))
	other.tell(body(word, false))
	other.tell(body(word, false))
	read := time.Since(sent)
	time.Sleep(held) // This is the length of the fault.
	other.tell(body(word, false))
	close(freed)
	if r := f.expectEnd(record.Complete, ""); *r.InterFrameMax > read.Seconds() {
		t.Errorf("the gap is %v s, though both frames were read within %v", *r.InterFrameMax, read)
	}
}
