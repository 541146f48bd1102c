package measure

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/measure/dialect"
)

const (
	ms       = time.Millisecond
	chatPath = "/v1/chat/completions"

	role   = `data: {"model":"m","choices":[{"index":0,"delta":{"role":"assistant","content":""}}]}` + "\n\n"
	word   = `data: {"model":"m","choices":[{"index":0,"delta":{"content":"Hi"}}]}` + "\n\n"
	finish = `data: {"model":"m","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	done   = "data: [DONE]\n\n"
)

func usage(output int) string {
	return fmt.Sprintf(`data: {"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":%d}}`+"\n\n", output)
}

func data(payloads ...string) (body string) {
	for _, payload := range payloads {
		body += "data: " + payload + "\n\n"
	}
	return body
}

type tester interface {
	Helper()
	Errorf(string, ...any)
	Fatalf(string, ...any)
}

// spy is an Observer that keeps all it is told, and holds the Tracker to the interface's order.
type spy struct {
	t          tester
	identified []string
	times      map[Timing][]time.Duration
	counts     [Counters]int64
	stalled    bool
}

func (s *spy) Identify(model string, name dialect.Name) {
	if s.identified != nil {
		s.t.Errorf("identified twice")
	}
	s.identified = []string{model, string(name)}
}

func (s *spy) Time(timing Timing, d time.Duration) {
	if s.identified == nil && timing != Headers {
		s.t.Errorf("timing %d came before the identity", timing)
	}
	s.times[timing] = append(s.times[timing], d)
}

func (s *spy) Count(c Counter, n int64) {
	if s.identified == nil && c < Keepalives {
		s.t.Errorf("counter %d came before the identity", c)
	}
	s.counts[c] += n
}

func (s *spy) Stalled(stalled bool) {
	if s.stalled == stalled {
		s.t.Errorf("told twice that stalled is %v", stalled)
	}
	s.stalled = stalled
}

// trial is a Tracker under test.
type trial struct {
	*Tracker
	*spy
	err error
}

func start(t tester, c Config) *trial {
	t.Helper()
	if c.ContentType == "" {
		c.ContentType = eventStream
	}
	if c.MaxFrameBytes == 0 {
		c.MaxFrameBytes = 16 << 20
	}
	s := &spy{t: t, times: map[Timing][]time.Duration{}}
	tracker, err := New(c, s)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return &trial{Tracker: tracker, spy: s}
}

func (tr *trial) at(at time.Duration, chunk string) *trial {
	if tr.err == nil {
		tr.err = tr.Write(Moment{At: at}, []byte(chunk))
	}
	return tr
}

// end finishes the stream, and checks that the Observer and the Record agree.
func (tr *trial) end(at time.Duration, how Ending) *Record {
	tr.t.Helper()
	if errors.Is(tr.err, ErrTooLarge) {
		how = Dropped
	}
	r := &Record{}
	tr.Finish(Moment{At: at}, how, r)
	if tr.stalled {
		tr.t.Errorf("the stream ended, but still shows as stalled")
	}
	if r.Outcome == "" {
		return r
	}
	want := [Counters]int64{Frames: r.Frames, SplitFrames: r.SplitFrames, CoalescedFrames: r.CoalescedFrames, Keepalives: r.Keepalives, Stalls: r.Stalls}
	for c := InvalidUTF8; c <= Oversize; c++ {
		want[c] = r.Malformed[c.Name()] + r.Irregular[c.Name()]
	}
	if want[DeepFrames] = tr.counts[DeepFrames]; tr.counts != want {
		tr.t.Errorf("the observer counted %v, and the record %v", tr.counts, want)
	}
	return r
}

func judge(t tester, c Config, how Ending, chunks [][]byte) *Record {
	t.Helper()
	tr := start(t, c)
	for i, chunk := range chunks {
		chunk = slices.Clone(chunk)
		if tr.err == nil {
			tr.err = tr.Write(Moment{At: time.Duration(i+1) * ms}, chunk)
		}
		clear(chunk) // The Tracker may not keep it.
	}
	return tr.end(time.Duration(len(chunks)+1)*ms, how)
}

type fields = map[string]any

func asFields(t tester, value any) (f fields) {
	t.Helper()
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return f
}

// expect compares a record's JSON fields. Nil means absent.
func expect(t tester, r *Record, want fields) {
	t.Helper()
	got := asFields(t, r)
	for name, value := range asFields(t, want) {
		if !reflect.DeepEqual(got[name], value) {
			t.Errorf("%s is %v, want %v", name, got[name], value)
		}
	}
}

// verdict is a record less all that may depend on where the chunks were cut.
func verdict(t tester, r *Record) fields {
	t.Helper()
	v := *r
	v.Times, v.Chunks, v.SplitFrames, v.CoalescedFrames, v.Evidence = Times{}, 0, 0, 0, slices.Clone(r.Evidence)
	for i := range v.Evidence {
		v.Evidence[i].ChunkBoundaries = nil
	}
	return asFields(t, v)
}
