package report

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/ssetap/ssetap/internal/summary/stored"
)

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	io.WriteString(w, text)
	w.Close()
	return out.String()
}

func TestEveryFormOfAFileGivesTheSameReport(t *testing.T) {
	first, second := line("a", 0, good, `"upstream":"é"`), line("b", 1, garbled)
	plain := first + second
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	want := summarize(t, Options{}, plain).Text(9)
	for name, file := range map[string]string{
		"gzip": zipped(plain), "two gzip members": zipped(first) + zipped(second), "UTF-16": wide,
		"gzip of UTF-16":  zipped(wide),
		"CRLF and a mark": "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), "no last newline": strings.TrimSpace(plain),
	} {
		expect(t, name, summarize(t, Options{}, file).Text(9), want)
	}
}

func TestWhatWasNotReadIsSaid(t *testing.T) {
	one := line("a", 0, good)
	r := summarize(t, Options{}, one+"level=INFO msg=listening\n"+one[:40])
	expect(t, "input", fmt.Sprint(r.Total.Requests, r.Input.SkippedLines, r.Input.Incomplete), "1 2 false")
	expectText(t, r.Text(9), "Skipped 2 lines that held no whole record. The first is file0, line 2")

	whole := zipped(many(5000, "a", 0, good))
	r = summarize(t, Options{}, whole[:len(whole)/2], one)
	if !r.Input.Incomplete || r.Total.Requests < 1000 {
		t.Errorf("half a gzip file gives %d requests and %+v", r.Total.Requests, r.Input)
	}
	expectText(t, r.Text(9), "file0 could not be read to its end: unexpected EOF")

	expectText(t, summarize(t, Options{}, one, one).Text(9), "Counted 1 record again", "Do the files overlap?")

	_, err := Summarize(t.Context(), sources("a\nb\nc\n"), Options{By: []string{"route"}})
	expectText(t, fmt.Sprint(err), "found no record, only 3 lines", "jq -c")

	r = summarize(t, Options{}, one, "\xfd7zXZ\x00")
	expectText(t, r.Text(9), "file1 could not be read to its end: it is compressed by xz, so pipe it in with `xz -dc`")
}

func TestAnInterruptEndsAReadThatWaits(t *testing.T) {
	reader, _ := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	open := func() (io.ReadCloser, error) {
		cancel()
		return reader, nil
	}
	_, err := Summarize(ctx, []stored.Source{{Name: "pipe", Open: open}}, Options{})
	expect(t, "error", err, "interrupted")
}

func TestProgressKeepsToOneLine(t *testing.T) {
	var terminal strings.Builder
	p := NewProgress(&terminal, []stored.Source{{Size: 4 << 20}})
	p.due = time.Time{}
	p.Write(make([]byte, 1<<20))
	p.due = time.Now().Add(time.Hour)
	p.Write(make([]byte, 1<<20))
	p.Clear()
	expect(t, "terminal", terminal.String(), "\r\x1b[KRead 1.0 MiB of 4.0 MiB (25%)\r\x1b[K")
}
