package sound

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
)

// speech has 48,000 bytes in a second.
var speech = Format{Rate: 24000, FrameBytes: 2}

func chunk(id string, length uint32, content string) string {
	return id + string(binary.LittleEndian.AppendUint32(nil, length)) + content
}

// file returns a WAV file of speech whose header declares a length that need not be true.
func file(declared uint32, samples int) string {
	const format = "\x01\x00\x01\x00\xc0\x5d\x00\x00\x80\xbb\x00\x00\x02\x00\x10\x00"
	return chunk("RIFF", 0, "WAVE") + chunk("fmt ", 16, format) + chunk("data", declared, strings.Repeat("\xff", samples))
}

func TestFormatOf(t *testing.T) {
	for mediaType, want := range map[string]Format{
		"audio/L16;codec=pcm;rate=24000":     speech,
		"audio/pcm; rate=8000; channels=2":   {8000, 4},
		"audio/pcm":                          {},
		"audio/mpeg;rate=24000":              {},
		"audio/l16;rate=fast":                {},
		"audio/l16;rate=24000;channels=9999": {},
	} {
		if got := FormatOf([]byte(mediaType)); got != want {
			t.Errorf("%s is %+v, want %+v", mediaType, got, want)
		}
	}
}

func TestWAVCountsOnlySamples(t *testing.T) {
	for name, c := range map[string]struct {
		body    string
		samples int64
		format  Format
	}{
		"a file":                 {file(100, 100), 100, speech},
		"a placeholder length":   {file(0xffffffff, 100), 100, speech},
		"a length of 0":          {file(0, 100), 100, speech},
		"an understated length":  {file(20, 100), 100, speech},
		"a file for each phrase": {file(100, 100) + file(60, 60), 160, speech},
		"tags after the samples": {file(100, 100) + chunk("LIST", 3, "abc\x00"), 100, speech},
		"bare samples":           {"RIFT and more", 13, Format{}},
	} {
		for _, size := range []int{1, 7, len(c.body)} {
			var wav WAV
			var samples int64
			for piece := range slices.Chunk([]byte(c.body), size) {
				samples += wav.Take(piece)
			}
			if samples != c.samples || wav.Format != c.format {
				t.Errorf("%s in pieces of %d: %d bytes of %+v", name, size, samples, wav.Format)
			}
		}
	}
}

func TestClipOf(t *testing.T) {
	encode := func(body string) string { return base64.StdEncoding.EncodeToString([]byte(body)) }
	declared := Format{8000, 2}
	for name, c := range map[string]struct {
		text string
		want Clip
	}{
		"bare samples":    {encode("12345"), Clip{Bytes: 5, Format: declared}},
		"a file":          {encode(file(4800, 4800)), Clip{Bytes: 4800, Format: speech}},
		"a header alone":  {encode(file(0, 0)), Clip{Format: speech}},
		"escaped slashes": {strings.ReplaceAll(encode(file(4800, 4800)), "/", `\/`), Clip{Bytes: 4800, Format: speech}},
	} {
		if got := ClipOf([]byte(c.text), declared); got != c.want {
			t.Errorf("%s is %+v, want %+v", name, got, c.want)
		}
	}
}

func TestPlayer(t *testing.T) {
	var player Player
	var heard figure.Sound
	play := func(at time.Duration, clip Clip) bool { return player.Play(&heard, figure.Moment{At: at}, clip) }
	if play(0, Clip{Format: speech}) {
		t.Error("a header alone passes for sound")
	}
	// The first second of sound runs out at 2 s, and the next comes half a second later.
	play(time.Second, Clip{Bytes: 48000})
	play(2500*time.Millisecond, Clip{Bytes: 48000})
	play(2600*time.Millisecond, Clip{Bytes: 48000, Format: Format{8000, 2}})
	if heard.Duration != 2*time.Second || heard.Underrun != 500*time.Millisecond || heard.Frames.Count != 3 {
		t.Errorf("heard %+v", heard)
	}
	if play(3*time.Second, Clip{Partial: true}); heard.Duration != 0 {
		t.Errorf("with a clip of unknown length, the sound is %v long", heard.Duration)
	}
}
