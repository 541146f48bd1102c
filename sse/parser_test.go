package sse_test

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gosse "github.com/tmaxmax/go-sse"
	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/testkit"
	"github.com/ssetap/ssetap/sse"
)

type event struct{ Type, Data, ID string }

// parse returns the dispatched events, and a log of every callback with all that it was given.
// Each chunk is overwritten after its Write, to show that nothing points into it.
func parse(limit int, chunks ...[]byte) (events []event, log []string) {
	block := func(kind string) func(*sse.Event) {
		return func(e *sse.Event) {
			log = append(log, fmt.Sprintf("%s %+v", kind, *e))
			if kind == "event" {
				events = append(events, event{string(e.Type), string(e.Data), string(e.ID)})
			}
		}
	}
	line := func(kind string) func(*sse.Line) {
		return func(l *sse.Line) { log = append(log, fmt.Sprintf("%s %+v", kind, *l)) }
	}
	p := sse.NewParser(sse.Handler{
		Event: block("event"), Undispatched: block("undispatched"), Unfinished: block("unfinished"),
		Comment: line("comment"), Unknown: line("unknown"),
		Retry: func(d time.Duration) { log = append(log, "retry "+d.String()) },
	}, limit)
	for _, chunk := range chunks {
		scratch := bytes.Clone(chunk)
		p.Write(scratch)
		if !bytes.Equal(scratch, chunk) {
			panic("Write changed its input")
		}
		clear(scratch)
	}
	p.Close()
	return events, log
}

func every(size int, body string) [][]byte {
	return slices.Collect(slices.Chunk([]byte(body), size))
}

var lineEnding = regexp.MustCompile(`\r\n|\r|\n`)

// byTheRules is the standard's algorithm on a whole stream, with no thought for speed.
func byTheRules(body string) (events []event) {
	lines := lineEnding.Split(strings.TrimPrefix(body, "\ufeff"), -1)
	var name, id string
	var data []string
	for _, line := range lines[:len(lines)-1] {
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch {
		case line == "":
			if name == "" {
				name = "message"
			}
			if data != nil {
				events = append(events, event{name, strings.Join(data, "\n"), id})
			}
			name, data = "", nil
		case field == "data":
			data = append(data, value)
		case field == "event":
			name = value
		case field == "id" && !strings.Contains(value, "\x00"):
			id = value
		}
	}
	return events
}

func TestWebPlatformCases(t *testing.T) {
	type row struct {
		Name, Body string
		Events     []event
	}
	for _, c := range testkit.JSONLines[row](t, testkit.Shared(t, "streams/wpt.jsonl")) {
		for _, size := range []int{1, 2, 3, 7, len(c.Body)} {
			got, _ := parse(0, every(size, c.Body)...)
			if !slices.EqualFunc(got, c.Events, func(a, b event) bool { return a.Type == b.Type && a.Data == b.Data }) {
				t.Errorf("%s in chunks of %d: got %q, want %q", c.Name, size, got, c.Events)
			}
		}
	}
}

func TestEverySplitPoint(t *testing.T) {
	const body = "\ufeffid: 7\r\nevent: 東\r\ndata:  a \r\ndata\r\n\r\n: hi\rdata: 🙂\r\r"
	want := []event{{"東", " a \n", "7"}, {"message", "🙂", "7"}}
	for i := range len(body) {
		if got, _ := parse(0, []byte(body[:i]), nil, []byte(body[i:])); !slices.Equal(got, want) {
			t.Errorf("split at %d: got %q, want %q", i, got, want)
		}
	}
}

func TestDispatchesOnCRWithoutWaiting(t *testing.T) {
	dispatched := 0
	p := sse.NewParser(sse.Handler{Event: func(*sse.Event) { dispatched++ }}, 0)
	for _, piece := range []string{"data: x\r\n\r", "\n"} {
		if p.Write([]byte(piece)); dispatched != 1 {
			t.Fatalf("%d events after %q, want 1", dispatched, piece)
		}
	}
}

func TestWhatTheRulesIgnore(t *testing.T) {
	var got []string
	note := func(format string, args ...any) { got = append(got, fmt.Sprintf(format, args...)) }
	p := sse.NewParser(sse.Handler{
		Event:        func(e *sse.Event) { note("event %d-%d nospace=%v", e.Offset, e.End, e.NoSpace) },
		Retry:        func(d time.Duration) { note("retry %v", d) },
		Comment:      func(l *sse.Line) { note("comment %s", l.Bytes) },
		Unknown:      func(l *sse.Line) { note("unknown %s at %d, line %d", l.Bytes, l.Offset, l.Number) },
		Undispatched: func(e *sse.Event) { note("undispatched %s", e.Type) },
		Unfinished:   func(e *sse.Event) { note("unfinished %s cut=%v", e.Data, e.Cut) },
	}, 0)
	p.Write([]byte(": c\ndata:x\n\nData: y\nevent: e\nretry: 1500\nretry: 1x\n\ndata: z"))
	p.Close()
	want := []string{
		"comment : c", "event 4-12 nospace=true", "unknown Data: y at 12, line 4", "retry 1.5s",
		"undispatched e", "unfinished z cut=true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if _, err := p.Write([]byte("\n\n")); !errors.Is(err, sse.ErrClosed) {
		t.Errorf("Write after Close returned %v", err)
	}
}

func TestOversizeEventIsNotHeld(t *testing.T) {
	const limit = 1 << 20
	var got []string
	p := sse.NewParser(sse.Handler{Event: func(e *sse.Event) {
		got = append(got, fmt.Sprintf("%s %.5s %d %v", e.Type, e.Data, len(e.Data), e.Oversize))
	}}, limit)
	p.Write([]byte("event: big\ndata: first"))
	for range 100 {
		if p.Write(bytes.Repeat([]byte("x"), 100_000)); p.Buffered() > limit+64 {
			t.Fatalf("holds %d bytes", p.Buffered())
		}
	}
	if p.Buffered() > 8<<10 {
		t.Errorf("still holds %d bytes of an oversize event", p.Buffered())
	}
	p.Write([]byte("\n\ndata: " + strings.Repeat("y", limit) + "\n\ndata: next\n\n"))
	if want := []string{"big first 4096 true", "message yyyyy 1048576 false", "message next 4 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTextReplacesInvalidSequences(t *testing.T) {
	for data, want := range map[string]string{
		"a\xffb": "a�b", "\xe2\x82": "�", "\xf0\x9f\x99x": "�x", "\xc0\x80": "��", "\xed\xa0\x80": "���", "�é": "�é",
	} {
		if got := (&sse.Event{Data: []byte(data)}).Text(); got != want {
			t.Errorf("%q gave %q, want %q", data, got, want)
		}
	}
}

func TestWarmParserAllocatesNothing(t *testing.T) {
	body := "id: 1\nevent: e\n: c\nstray\ndata: a\ndata: " + strings.Repeat("b", 2000) + "\r\n\r\n"
	for _, size := range []int{1, 6, len(body)} {
		chunks := every(size, body)
		p := sse.NewParser(sse.Handler{Event: func(*sse.Event) {}, Comment: func(*sse.Line) {}}, 0)
		if n := testing.AllocsPerRun(10, func() {
			for _, chunk := range chunks {
				p.Write(chunk)
			}
		}); n != 0 {
			t.Errorf("%v allocations in chunks of %d", n, size)
		}
	}
}

func TestAnySplitFollowsTheRules(t *testing.T) {
	pieces := []string{
		"data", "data:", "data: ", "event: ", "id: ", "retry: ", ":", " ", "\n", "\n", "\n\n", "\r", "\r\n",
		"\ufeff", "\xef", "\xef\xbb", "\x00", "12", "東京", "some longer text",
	}
	testkit.Property(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 40).Draw(t, "body"), "")
		check(t, []byte(body), testkit.Split(t, []byte(body)), rapid.IntRange(1, 30).Draw(t, "limit"))
	})
}

func FuzzParser(f *testing.F) {
	f.Add([]byte("\ufeffevent: a\r\ndata: b\rdata\n\n: c\nid: \x00\nretry: 9\nx"), uint8(3), uint8(4))
	f.Fuzz(func(t *testing.T, body []byte, size, limit uint8) {
		check(t, body, every(int(size)+1, string(body)), int(limit)+1)
	})
}

func check(t rapid.TB, body []byte, chunks [][]byte, smallLimit int) {
	got, _ := parse(0, chunks...)
	if want := byTheRules(string(body)); len(body) < 64<<10 && !slices.Equal(got, want) {
		t.Fatalf("got %q, the rules give %q", got, want)
	}
	for _, limit := range []int{0, smallLimit} {
		_, whole := parse(limit, body)
		if _, split := parse(limit, chunks...); !slices.Equal(split, whole) {
			t.Fatalf("limit %d: split gives %q, whole gives %q", limit, split, whole)
		}
	}
}

func TestAgreesWithAnotherParser(t *testing.T) {
	line := rapid.StringMatching(`(data: ?[a-z :é]{1,9}|event: [a-z]{1,4}|: [a-z]*)(\n|\r\n)`)
	testkit.Property(t, func(t *rapid.T) {
		var blocks []string
		for _, lines := range rapid.SliceOfN(rapid.SliceOfN(line, 0, 3), 1, 6).Draw(t, "events") {
			blocks = append(blocks, strings.Join(lines, "")+"data: x\n\n")
		}
		body := strings.Join(blocks, "")
		var want []event
		for e, err := range gosse.Read(strings.NewReader(body), nil) {
			if err != nil {
				t.Fatal(err)
			}
			if e.Type == "" {
				e.Type = "message"
			}
			want = append(want, event{Type: e.Type, Data: e.Data})
		}
		if got, _ := parse(0, testkit.Split(t, []byte(body))...); !slices.Equal(got, want) {
			t.Fatalf("got %q, go-sse gives %q", got, want)
		}
	})
}

// BenchmarkLinearity shows the time per byte, which must not grow with the input.
func BenchmarkLinearity(b *testing.B) {
	for _, size := range []int{10_000, 1_000_000} {
		for name, chunks := range map[string][][]byte{
			"bytewise": every(1, "data: "+strings.Repeat("x", size)+"\n\n"),
			"lone-CRs": every(size, strings.Repeat("data: xx\r\r", size/10)),
		} {
			b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
				p := sse.NewParser(sse.Handler{}, 0)
				b.SetBytes(int64(size))
				for b.Loop() {
					for _, chunk := range chunks {
						p.Write(chunk)
					}
				}
			})
		}
	}
}

func ExampleParser() {
	p := sse.NewParser(sse.Handler{
		Event: func(e *sse.Event) { fmt.Printf("%s: %s\n", e.Type, e.Text()) },
	}, 0)
	for _, chunk := range []string{"data: ", "hel", "lo\n\nevent: bye\r", "\ndata: now\r\n\r"} {
		p.Write([]byte(chunk))
	}
	p.Close()
	// Output:
	// message: hello
	// bye: now
}
