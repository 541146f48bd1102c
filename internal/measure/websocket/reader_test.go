package websocket

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/testkit"
)

// listener notes what a Reader finds.
type listener struct {
	found     []string
	headsOnly bool
	spent     int
	// budget is unlimited if it is 0.
	budget int
	each   func(*Message)
}

func (l *listener) NeedsRest([]byte, bool) bool { return !l.headsOnly }

func (l *listener) Message(m *Message) error {
	l.found = append(l.found, string(m.Data))
	if l.each != nil {
		l.each(m)
	}
	return nil
}

func (l *listener) Closed(code int) { l.found = append(l.found, fmt.Sprint("close ", code)) }

func (l *listener) Spend(n int) bool {
	l.spent += n
	return l.budget == 0 || l.spent <= l.budget
}

func (l *listener) hear(chunks ...[]byte) error {
	r := NewReader(l)
	for _, chunk := range chunks {
		if err := r.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func drawSender(t *rapid.T) *wsframe.Sender {
	return &wsframe.Sender{
		Masked: rapid.Bool().Draw(t, "masked"), Compressed: rapid.Bool().Draw(t, "compressed"),
		FragmentBytes: rapid.SampledFrom([]int{0, 7, 130, 1000}).Draw(t, "fragment"),
	}
}

// The bytes are the examples of RFC 6455, section 5.7, and RFC 7692, section 7.2.3.
func TestTheStandardsExamples(t *testing.T) {
	const deflated = "\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00"
	for name, c := range map[string]struct{ wire, want string }{
		"plain":            {"\x81\x05Hello", "Hello"},
		"masked":           {"\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58", "Hello"},
		"a ping within":    {"\x01\x03Hel" + "\x89\x05Hello" + "\x80\x02lo", "Hello"},
		"empty":            {"\x81\x00\x81\x01a", "|a"},
		"deflated":         {deflated, "Hello"},
		"in fragments":     {"\x41\x03\xf2\x48\xcd" + "\x80\x04\xc9\xc9\x07\x00", "Hello"},
		"context takeover": {deflated + "\x81\x01a" + "\xc1\x05\xf2\x00\x11\x00\x00", "Hello|a|Hello"},
		"a stored block":   {"\xc1\x0b\x00\x05\x00\xfa\xff\x48\x65\x6c\x6c\x6f\x00", "Hello"},
		"a last block":     {"\xc1\x08\xf3\x48\xcd\xc9\xc9\x07\x00\x00" + deflated, "Hello|Hello"},
		"two blocks":       {"\xc1\x0d\xf2\x48\x05\x00\x00\x00\xff\xff\xca\xc9\xc9\x07\x00", "Hello"},
		"a close":          {"\x88\x05\x03\xf3why" + "\x81\x01a", "close 1011"},
		"a bare close":     {"\x88\x00", "close 1005"},
	} {
		for _, size := range []int{1, len(c.wire)} {
			var l listener
			err := l.hear(slices.Collect(slices.Chunk([]byte(c.wire), size))...)
			if got := strings.Join(l.found, "|"); err != nil || got != c.want {
				t.Errorf("%s in chunks of %d: %q and %v, want %q", name, size, got, err, c.want)
			}
		}
	}
}

func TestMessagesArriveWhereverChunksAreCut(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		sender := drawSender(t)
		var wire []byte
		var want []string
		for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 125, 126, 128, 5000, 66000}), 1, 4).Draw(t, "sizes") {
			want = append(want, string(noise(size)))
			wire = append(wire, sender.Message(wsframe.Binary, noise(size))...)
		}
		wire = append(wire, sender.Close(4001, "a reason")...)
		before := bytes.Clone(wire)
		var l listener
		if err := l.hear(testkit.Split(t, wire)...); err != nil || !slices.Equal(l.found, append(want, "close 4001")) {
			t.Fatalf("%d messages and %v, want %d and a close", len(l.found), err, len(want))
		}
		if !bytes.Equal(wire, before) {
			t.Fatal("the chunks were changed")
		}
	})
}

func TestSoundIsCountedAndNotKept(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		encoded := base64.StdEncoding.EncodeToString(noise(rapid.IntRange(0, 5000).Draw(t, "samples")))
		id := strings.Repeat("Ab3", rapid.IntRange(0, 200).Draw(t, "id"))
		message := fmt.Sprintf(`{"id":%q, "delta": %q,"data":%q,"type":"last"}`, id, encoded, encoded)
		l := listener{each: func(m *Message) {
			var d jsonscan.Decoder
			d.Reset(m.Data)
			for key := range d.Fields {
				text := d.Text()
				want := map[string]string{"id": id, "delta": encoded, "data": encoded, "type": "last"}[string(key)]
				chars := len(bytes.TrimRight(text, "=")) + int(m.Skipped(text))
				if chars != len(strings.TrimRight(want, "=")) || string(key) == "id" && string(text) != id {
					t.Fatalf("%s has %d characters of %d", key, chars, len(want))
				}
			}
			if !d.AtEnd() || len(m.Data) > len(id)+512 || m.Size != int64(len(message)) {
				t.Fatalf("kept %s of %d bytes", m.Data, m.Size)
			}
		}}
		sender := drawSender(t)
		err := l.hear(testkit.Split(t, sender.Message(wsframe.Text, []byte(message)))...)
		if err != nil || len(l.found) != 1 || !sender.Compressed && l.spent != len(l.found[0]) {
			t.Fatalf("%v, with %d bytes spent on %q", err, l.spent, l.found)
		}
	})
}

func TestBase64InAToolCallLeavesItsArgumentsValid(t *testing.T) {
	piece := base64.StdEncoding.EncodeToString(noise(900)) + `","n":1}`
	message, _ := json.Marshal(map[string]string{"delta": piece})
	var l listener
	_ = l.hear(new(wsframe.Sender).Message(wsframe.Text, message))
	var got struct{ Delta string }
	if err := json.Unmarshal([]byte(l.found[0]), &got); err != nil || !json.Valid([]byte(`{"file":"`+got.Delta)) {
		t.Errorf("%v in %s", err, l.found[0])
	}
}

func TestAMessageThatIsNotNeededCostsNothingAtAnySize(t *testing.T) {
	payload := noise(MaxMessageBytes + 1)
	l := listener{headsOnly: true}
	r := NewReader(&l)
	err := r.Write((&wsframe.Sender{Masked: true}).Message(wsframe.Binary, payload))
	if err != nil || l.found[0] != string(payload[:HeadBytes]) || l.spent != 0 || r.Held() > HeadBytes {
		t.Errorf("%v, with %d bytes spent and %d held", err, l.spent, r.Held())
	}
}

func TestWhatStopsAReader(t *testing.T) {
	spaces := bytes.Repeat([]byte(" "), MaxMessageBytes+1)
	bomb := (&wsframe.Sender{Compressed: true}).Message(wsframe.Text, spaces)
	for name, c := range map[string]struct {
		wire   string
		budget int
		want   error
	}{
		"a long message":            {string(new(wsframe.Sender).Message(wsframe.Text, spaces)), 0, ErrTooLarge},
		"a long compressed message": {"\xc1\x7f\x00\x00\x00\x01\x00\x00\x00\x00" + string(spaces), 0, ErrTooLarge},
		"a bomb":                    {string(bomb), 0, ErrInflatesMuch},
		"a bomb over the budget":    {string(bomb), 1000, ErrOverBudget},
		"a message over the budget": {"\x81\x05Hello", 4, ErrOverBudget},
		"text":                      {"HTTP/1.1 200 OK", 0, ErrProtocol},
		"an unknown opcode":         {"\x83\x00", 0, ErrProtocol},
		"a lone continuation":       {"\x80\x00", 0, ErrProtocol},
		"a message in a message":    {"\x01\x01a\x81\x01b", 0, ErrProtocol},
		"a fragmented ping":         {"\x09\x00", 0, ErrProtocol},
		"an unknown extension":      {"\xa1\x00", 0, ErrProtocol},
		"corrupt DEFLATE":           {"\xc1\x02\xff\xff", 0, ErrProtocol},
	} {
		l := listener{budget: c.budget}
		if err := l.hear([]byte(c.wire)); !errors.Is(err, c.want) || len(l.found) > 0 {
			t.Errorf("%s: %v and %d messages, want %v", name, err, len(l.found), c.want)
		}
	}
}

func TestBuffersDoNotOutlastALargeMessage(t *testing.T) {
	r := NewReader(new(listener))
	err := r.Write((&wsframe.Sender{Compressed: true}).Message(wsframe.Text, noise(1<<20)))
	if err != nil || r.Held() != windowBytes {
		t.Errorf("%v, with %d bytes held", err, r.Held())
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x01\x03Hel\x89\x00\x80\x02lo\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00\x88\x02\x03\xe8"))
	f.Add((&wsframe.Sender{Masked: true}).Message(wsframe.Text, []byte(`{"delta":"`+strings.Repeat("A", 300)+`"}`)))
	f.Fuzz(func(t *testing.T, wire []byte) {
		var whole, split listener
		wholeErr := whole.hear(wire)
		splitErr := split.hear(slices.Collect(slices.Chunk(wire, 1))...)
		if !errors.Is(wholeErr, splitErr) || !slices.Equal(whole.found, split.found) {
			t.Errorf("whole, it gives %q and %v, but split %q and %v", whole.found, wholeErr, split.found, splitErr)
		}
	})
}
