// Package wsrecording gives tests WebSockets whose turns are known.
package wsrecording

import (
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/testkit"
	"github.com/ssetap/ssetap/sse/record"
)

//go:embed testdata
var madeUp embed.FS

// Recording is one socket. If no message closes it, the server drops the connection.
type Recording struct {
	Name, File string
	// Turns are model-labelled, and in the order of their ends.
	Turns []Turn

	Path     string    `json:"-"`
	Messages []Message `json:"-"`
}

// Turn is a label. A count of 0 is absent.
type Turn struct {
	// Outcome is complete, cancelled, error or truncated.
	Outcome      string
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`
	Output       bool
}

// Message has a Text, a Binary or a Close.
type Message struct {
	From    string
	Seconds float64 `json:"at_s"`
	Text    string
	Binary  []byte `json:"binary_base64"`
	Close   int
}

// At returns the time from the handshake, which is 0 in a recording without times.
func (m *Message) At() time.Duration { return time.Duration(m.Seconds*1e6) * time.Microsecond }

// FromClient reports the message's direction.
func (m *Message) FromClient() bool { return m.From == "client" }

// CloseReason is in every close frame, and must reach no record.
const CloseReason = "CANARY"

// Wire returns the message's frames.
func (m *Message) Wire(sender *wsframe.Sender) []byte {
	switch {
	case m.Close != 0:
		return sender.Close(m.Close, CloseReason)
	case m.Binary != nil:
		return sender.Message(wsframe.Binary, m.Binary)
	}
	return sender.Message(wsframe.Text, []byte(m.Text))
}

// MadeUp returns the project's own recordings.
func MadeUp(t testing.TB) []Recording {
	files, _ := fs.Sub(madeUp, "testdata") // The name is valid.
	return load(t, files)
}

// Shared returns the recordings of the shared folder, and skips the test where that is absent.
func Shared(t testing.TB) []Recording { return load(t, os.DirFS(testkit.Shared(t, "streams"))) }

func load(t testing.TB, files fs.FS) []Recording {
	recordings := lines[Recording](t, files, "sockets.jsonl")
	for i := range recordings {
		r := &recordings[i]
		r.Path = lines[struct{ Path string }](t, files, r.File)[0].Path
		r.Messages = lines[Message](t, files, r.File)[1:]
	}
	return recordings
}

func lines[T any](t testing.TB, files fs.FS, name string) (values []T) {
	content, err := fs.ReadFile(files, name)
	for decoder := json.NewDecoder(bytes.NewReader(content)); err == nil && decoder.More(); {
		var value T
		err = decoder.Decode(&value)
		values = append(values, value)
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return values
}

// Check fails the test unless a socket's records are its turns, none of them damaged. The labels leave out the socket's
// own record, and an answer that never began.
func (r *Recording) Check(t testing.TB, records []record.Record) {
	t.Helper()
	var turns []Turn
	for _, got := range records {
		if got.Damaged() {
			t.Errorf("%s: turn %d is damaged: %+v", r.Name, got.Turn, got.Evidence)
		}
		if got.Turn > 0 && got.Frames > 0 {
			turns = append(turns, labelOf(&got))
		}
	}
	if !slices.Equal(turns, r.Turns) {
		t.Errorf("%s:\n got %+v\nwant %+v", r.Name, turns, r.Turns)
	}
}

func labelOf(r *record.Record) Turn {
	label := Turn{Outcome: string(r.Outcome), Output: r.OutputFrames > 0}
	switch {
	case r.Outcome == record.Aborted:
		label.Outcome = string(record.Truncated)
	case slices.Contains([]string{"turn_detected", "client_cancelled", "interrupted"}, r.FinishReason):
		label.Outcome = "cancelled"
	}
	if r.InputTokens != nil {
		label.InputTokens = *r.InputTokens
	}
	if r.OutputTokens != nil {
		label.OutputTokens = *r.OutputTokens
	}
	return label
}
