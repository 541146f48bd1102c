package refclient

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/ssetap/ssetap/internal/testkit"
)

// knownStream is a stream with the fields that its record must have.
type knownStream struct {
	Name, File, Body string
	BodyBase64       []byte `json:"body_base64"`
	Path             string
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
		got := k.account(t)
		if got.Outcome != want.Outcome || want.Frames != nil && got.Frames != *want.Frames ||
			want.OutputTokens != nil && got.OutputTokens != *want.OutputTokens ||
			!maps.Equal(got.Malformed, want.Malformed) || len(got.Defects) > 0 {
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

// The client may miss a fault that the tap finds, but must fail no answer that is sound.
func TestSoundAnswersThatLookFaulty(t *testing.T) {
	askedFor := regexp.MustCompile(`/(completions|responses|messages|converse-stream|models/.*)$`)
	checked := 0
	for _, k := range knownStreams(t, "meanings") {
		isArray := k.ContentType == "application/json" // The client asks Gemini for SSE.
		if !askedFor.MatchString(k.Path) || isArray || k.Expect.Outcome != Complete || len(k.Expect.Defects) > len("{}") {
			continue
		}
		if got := k.account(t); got.Outcome != Complete || len(got.Defects) > 0 {
			t.Errorf("%s: got %+v", k.Name, got)
		}
		checked++
	}
	if checked == 0 {
		t.Error("no stream was checked")
	}
}
