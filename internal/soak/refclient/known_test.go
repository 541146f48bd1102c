package refclient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/ssetap/ssetap/internal/testkit"
)

// knownStream is a stream with the fields that its record must have.
type knownStream struct {
	Name, File, Body string
	BodyBase64       []byte `json:"body_base64"`
	ContentType      string `json:"content_type"`
	Expect           struct {
		Dialect, Outcome string
		Frames           *int
		OutputTokens     *int `json:"output_tokens"`
		Malformed        map[string]int
		Defects          json.RawMessage // A list of kinds that must be there, or an empty object for none.
	}
}

func (k knownStream) account(t *testing.T) Account {
	body := slices.Concat(k.BodyBase64, []byte(k.Body))
	if k.File != "" {
		var err error
		body, err = os.ReadFile(testkit.Shared(t, "streams/"+k.File))
		if err != nil {
			t.Fatal(err)
		}
	}
	return accountOf(ReaderFor(k.ContentType, bytes.NewReader(body)))
}

func knownStreams(t *testing.T, list string) []knownStream {
	return testkit.JSONLines[knownStream](t, testkit.Shared(t, "streams/"+list+".jsonl"))
}

// A soak of a real backend must not blame it for what the client cannot read.
func TestRecordedStreamsOfRealProviders(t *testing.T) {
	checked := 0
	for _, k := range slices.Concat(knownStreams(t, "recorded"), knownStreams(t, "llamacpp"), knownStreams(t, "recorded-formats")) {
		want := k.Expect
		_, readable := FramingOf(cmp.Or(k.ContentType, "text/event-stream"))
		if want.Dialect == "generic" || want.Dialect == "jsonrpc" || !readable {
			continue // No API that the client asks for answers in these.
		}
		var defects map[string]int
		if k.File == "recorded/groq-chat-xgroq-usage-only.sse" {
			defects = map[string]int{idChanged: 1}
		}
		got := k.account(t)
		if got.Outcome != want.Outcome || want.Frames != nil && got.Frames != *want.Frames ||
			want.OutputTokens != nil && got.OutputTokens != *want.OutputTokens ||
			!maps.Equal(got.Malformed, want.Malformed) || !maps.Equal(got.Defects, defects) {
			t.Errorf("%s: got %+v, want %+v", k.Name, got, want)
		}
		checked++
	}
	if checked < 48 {
		t.Errorf("only %d streams were checked", checked)
	}
}

func TestKnownDefects(t *testing.T) {
	for _, k := range knownStreams(t, "defects") {
		if k.Expect.Defects == nil {
			continue
		}
		var want []string
		_ = json.Unmarshal(k.Expect.Defects, &want) // An empty object leaves the list empty.
		got := k.account(t)
		missed := slices.ContainsFunc(want, func(kind string) bool { return got.Defects[kind] != 1 })
		if missed || len(want) == 0 && len(got.Defects) > 0 {
			t.Errorf("%s: got %+v, want %v", k.Name, got, want)
		}
	}
}
