package measure

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	ms          = time.Millisecond
	eventStream = "text/event-stream"
	chatPath    = "/v1/chat/completions"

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
	times      map[string][]time.Duration
	counts     record.Record
	limits     []observe.Limit
	stalled    bool
}

func (s *spy) Headers(after time.Duration) {
	s.times["headers_s"] = append(s.times["headers_s"], after)
}
func (s *spy) KeepAlives(n int64)           { s.counts.Keepalives += n }
func (s *spy) Stall()                       { s.counts.Stalls++ }
func (s *spy) LimitHit(limit observe.Limit) { s.limits = append(s.limits, limit) }

func (s *spy) Identify(model, dialect string) {
	if s.identified != nil {
		s.t.Errorf("identified twice")
	}
	s.identified = []string{model, dialect}
}

func (s *spy) needsIdentity(what any) {
	if s.identified == nil {
		s.t.Errorf("%v came before the identity", what)
	}
}

func (s *spy) Frame(frame observe.Frame) {
	s.needsIdentity(frame)
	s.counts.Frames++
	if frame.Split {
		s.counts.SplitFrames++
	}
	if frame.Coalesced {
		s.counts.CoalescedFrames++
	}
	for name, gap := range map[string]time.Duration{"gap": frame.Gap, "output gap": frame.OutputGap} {
		if gap != observe.NoGap {
			s.times[name] = append(s.times[name], gap)
		}
	}
}

func (s *spy) Figure(f *figure.Figure, value float64) {
	s.needsIdentity(f.Name)
	s.times[f.Name] = append(s.times[f.Name], time.Duration(value*1e9).Round(time.Microsecond))
}

func (s *spy) Malformed(reason record.Reason, n int64) {
	s.needsIdentity(reason)
	s.counts.Malformed = add(s.counts.Malformed, reason, n)
}

func (s *spy) Irregular(kind record.Irregularity, n int64) {
	s.needsIdentity(kind)
	s.counts.Irregular = add(s.counts.Irregular, kind, n)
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
	s := &spy{t: t, times: map[string][]time.Duration{}}
	tracker, err := New(c, s)
	if err != nil && !errors.Is(err, ErrNotStream) {
		t.Fatalf("%v", err)
	}
	return &trial{Tracker: tracker, spy: s, err: err}
}

func (tr *trial) at(at time.Duration, chunk string) *trial {
	if tr.err == nil {
		tr.err = tr.Write(Moment{At: at}, []byte(chunk))
	}
	return tr
}

// end finishes the stream, and checks that the Observer and the Record agree.
func (tr *trial) end(at time.Duration, how Ending) *observe.Result {
	tr.t.Helper()
	if errors.Is(tr.err, ErrTooLarge) {
		how = Dropped
	}
	if tr.Tracker == nil {
		return &observe.Result{Record: record.Record{Skipped: record.NotStream}}
	}
	r := new(tr.Finish(Moment{At: at}, how))
	if tr.stalled {
		tr.t.Errorf("the stream ended, but still shows as stalled")
	}
	if r.Buffered && (tr.identified != nil || len(tr.times) > 0 || !reflect.DeepEqual(tr.counts, record.Record{})) {
		tr.t.Errorf("of a whole answer, the observer got %v, %v and %+v", tr.identified, tr.times, tr.counts)
	}
	if r.Outcome == "" || r.Buffered {
		return r
	}
	got := tr.counts
	got.Malformed, got.Irregular = orEmpty(got.Malformed), orEmpty(got.Irregular)
	want := record.Record{
		Frames: r.Frames, SplitFrames: r.SplitFrames, CoalescedFrames: r.CoalescedFrames, Keepalives: r.Keepalives, Stalls: r.Stalls,
		Malformed: r.Malformed, Irregular: r.Irregular,
	}
	if !reflect.DeepEqual(got, want) {
		tr.t.Errorf("the observer counted %+v, and the record %+v", got, want)
	}
	return r
}

func judge(t tester, c Config, how Ending, chunks [][]byte) *observe.Result {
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

// expect compares a record's JSON fields. Nil means absent, and a list for a map names keys that must be there.
func expect(t tester, r *observe.Result, want fields) {
	t.Helper()
	got := asFields(t, r.Record)
	for name, value := range asFields(t, want) {
		keys, wantsKeys := value.([]any)
		if counts, isMap := got[name].(fields); isMap && wantsKeys {
			if slices.ContainsFunc(keys, func(key any) bool { return counts[key.(string)] == nil }) {
				t.Errorf("%s is %v, want %v in it", name, counts, keys)
			}
		} else if !reflect.DeepEqual(got[name], value) {
			t.Errorf("%s is %v, want %v", name, got[name], value)
		}
	}
}

// verdict is a record less all that may depend on where the chunks were cut.
func verdict(t tester, r *observe.Result) fields {
	t.Helper()
	v := r.Record
	v.Times, v.Chunks, v.SplitFrames, v.CoalescedFrames, v.Evidence = record.Times{}, 0, 0, 0, slices.Clone(r.Evidence)
	if v.Buffered {
		v.Bytes = 0
	}
	for i := range v.Evidence {
		v.Evidence[i].ChunkBoundaries = nil
	}
	return asFields(t, v)
}
