package refclient

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/aws/smithy-go/eventstream"
)

const awsType = "application/vnd.amazon.eventstream"

func awsMessage(t *testing.T, payload string, headers ...string) string {
	message := eventstream.Message{Payload: []byte(payload)}
	for pair := range slices.Chunk(headers, 2) {
		message.Headers.Set(pair[0], eventstream.StringValue(pair[1]))
	}
	var out strings.Builder
	if err := eventstream.NewEncoder().Encode(&out, message); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOtherFramings(t *testing.T) {
	const (
		ndjsonType = "application/x-ndjson"
		line       = `{"model":"m","response":"a","done":false}` + "\n"
		wav        = "RIFF\xff\xff\xff\xffWAVELIST\x01\x00\x00\x00a\x00data\xff\xff\xff\xff"
	)
	delta := awsMessage(t, `{"delta":{"text":"a"}}`, ":message-type", "event", ":event-type", "contentBlockDelta")
	one := func(reason string) map[string]int { return map[string]int{reason: 1} }
	for name, c := range map[string]struct {
		contentType, body string
		want              Account
	}{
		"a last line with no LF": {ndjsonType, line + "\n" + `{"model":"m","done":true}`, Account{Outcome: Complete, Frames: 2, OutputFrames: 1}},
		"a model loaded":         {ndjsonType, `{"model":"m","done":true,"done_reason":"load"}`, Account{Outcome: Complete, Frames: 1}},
		"a cut prelude":          {awsType, delta + delta[:5], Account{Outcome: Truncated, Frames: 1, OutputFrames: 1, Malformed: one("unterminated")}},
		"a bad prelude":          {awsType, "\x01" + delta[1:] + delta, Account{Outcome: Truncated, Frames: 1, Malformed: one("bad_checksum")}},
		"an error with no body":  {awsType, awsMessage(t, "", ":message-type", "error", ":error-code", "x"), Account{Outcome: Error, Frames: 1}},
		"WAV with a long header": {"audio/wav", wav + "a", Account{Outcome: Complete, Frames: 1, OutputFrames: 1, AudioBytes: 1}},
		"bare PCM":               {"audio/pcm", "a", Account{Outcome: Complete, Frames: 1, OutputFrames: 1, AudioBytes: 1}},
	} {
		for _, body := range []io.Reader{strings.NewReader(c.body), iotest.OneByteReader(strings.NewReader(c.body))} {
			if got := accountOf(ReaderFor(c.contentType, body)); !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s: got %+v, want %+v", name, got, c.want)
			}
		}
	}
}

func TestALengthOfGigabytesIsRefused(t *testing.T) {
	prelude := []byte{0xf0, 0, 0, 0, 0, 0, 0, 0}
	for contentType, body := range map[string][]byte{
		awsType:     binary.BigEndian.AppendUint32(prelude, crc32.ChecksumIEEE(prelude)),
		"audio/wav": []byte("RIFF\xff\xff\xff\xffWAVELIST\xff\xff\xff\xff"),
	} {
		if _, err := ReaderFor(contentType, bytes.NewReader(body)).Next(); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: got %v", contentType, err)
		}
	}
}

func TestAWholeAnswerCanFail(t *testing.T) {
	for body, want := range map[string]bool{
		`{"choices":[{"finish_reason":"abort"}]}`: true,
		`{"error":{"type":"x"}}`:                  true,
		`{"status":"cancelled"}`:                  true,
		`{"status":"completed","error":null}`:     false,
	} {
		if got, err := ReadWhole([]byte(body)); err != nil || got.Failed != want {
			t.Errorf("%s: got %+v and %v", body, got, err)
		}
	}
	if _, err := ReadWhole([]byte(`{"choices":`)); err == nil {
		t.Error("a cut answer was read")
	}
}
