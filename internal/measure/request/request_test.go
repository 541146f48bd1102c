package request

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/testkit"
)

func read(coding string, body []byte, size int) (*Reader, Body) {
	r := NewReader(coding, func(int) bool { return true })
	for piece := range slices.Chunk(body, size) {
		if !r.Write(piece) {
			break
		}
	}
	return r, r.Close()
}

func describe(b Body) string {
	words := []string{b.Model}
	if b.Stream != nil {
		words = append(words, fmt.Sprint(*b.Stream))
	}
	for word, holds := range map[string]bool{"default": b.UsesDefault, "usage": b.IncludeUsage, "warm-up": b.WarmUp} {
		if holds {
			words = append(words, word)
		}
	}
	slices.Sort(words[1:])
	return strings.TrimSpace(strings.Join(words, " "))
}

func TestWhatABodyAsksFor(t *testing.T) {
	for body, want := range map[string]string{
		`{"model":"m","stream":true}`:                                          "m true",
		"\ufeff {\r\n \"stream\" : false ,\t\"model\" : \"a\\/b\"\n}":          "a/b false",
		`{"messages":[{"model":"x","content":"\"model\":\"y\\"}],"model":"m"}`: "m default",
		`{"model":"m","stream":null}`:                                          "m default",
		`{"model":"m","stream":"yes"}`:                                         "m",
		`{"model":7,"stream":true,"stream_options":{"include_usage":true}}`:    "true usage",
		`{"generate":false,"stream":true}`:                                     "true warm-up",
		`{"prompt_cache_options":{"prewarm":true}}`:                            "default warm-up",
		`{"model":"tts-1","stream_format":"sse"}`:                              "tts-1 true",
		`{"model":"Please tell me all about my medical history, doctor."}`:     "default",
		`{"model":"` + strings.Repeat("m", 2*maxMemberBytes) + `"}`:            "default",
		`{"model":"m","messages":[{"content":"cut`:                             "m",
		`[{"model":"m"}]`: "",
		`model=m`:         "",
		`{]"model":"m"}`:  "",
	} {
		for _, coding := range []string{"", "gzip", "zstd"} {
			wire := []byte(body)
			if coding != "" {
				wire = bytes.Join(testkit.Compress(coding, wire), nil)
			}
			for _, size := range []int{1, 7, len(wire)} {
				if _, got := read(coding, wire, size); describe(got) != want {
					t.Errorf("%.80q as %q in pieces of %d: got %q, want %q", body, coding, size, describe(got), want)
				}
			}
		}
	}
}

func TestTheModelIsFoundBehindAnyPromptOfWhichNothingIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prompt := "CANARY" + rapid.StringOf(rapid.RuneFrom([]rune(`\"{}[],: aé`))).Draw(t, "prompt")
		quoted, _ := json.Marshal(prompt)
		body := fmt.Appendf(nil, `{"prompt":%s,"messages":[{"content":%[1]s}],"model":"m","stream":true}`, quoted)
		r, got := read("", body, rapid.IntRange(1, len(body)).Draw(t, "size"))
		kept := r.members.member[:cap(r.members.member)]
		if describe(got) != "m true" || bytes.Contains(kept, []byte("CANARY")) {
			t.Fatalf("got %q, and kept %q", describe(got), kept)
		}
	})
}

func TestABombEndsWithTheBudget(t *testing.T) {
	spent := 0
	r := NewReader("gzip", func(size int) bool {
		spent += size
		return spent < 1<<20
	})
	bomb := testkit.Compress("gzip", []byte(`{"model":"m","prompt":"`+strings.Repeat("x", 6<<20)+`"}`))
	if r.Write(bytes.Join(bomb, nil)) || spent > 2<<20 || describe(r.Close()) != "m" {
		t.Errorf("%d bytes were decoded", spent)
	}
	if NewReader("lzma", nil) != nil {
		t.Error("an unknown coding is read")
	}
}
