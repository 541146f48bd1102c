package inspect

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// maxHeadBytes limits all header blocks together.
const maxHeadBytes = 1 << 20

// startsWith waits for no more input than it takes to tell.
func startsWith(in *bufio.Reader, prefix string) bool {
	for n := 1; n <= len(prefix); n++ {
		if next, _ := in.Peek(n); string(next) != prefix[:n] {
			return false
		}
	}
	return true
}

// asUTF8 undoes the UTF-16 in which Windows PowerShell saves a command's output.
func asUTF8(in *bufio.Reader) *bufio.Reader {
	if !startsWith(in, "\xff\xfe") && !startsWith(in, "\xfe\xff") {
		return in
	}
	return bufio.NewReaderSize(unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(in), readBytes)
}

// head is what the header block says, or what is assumed without one.
type head struct {
	present                                 bool
	status                                  int
	contentType, contentEncoding, requestID string
}

// readHead takes the header blocks of `curl -i`. The last one is the response's; any before it are a
// 100 Continue, a redirect or a proxy's answer.
func readHead(in *bufio.Reader) (head, error) {
	const bom = "\xef\xbb\xbf"
	if startsWith(in, bom+"HTTP/") {
		_, _ = in.Discard(len(bom)) // It has been peeked.
	}
	h, room := head{status: 200, contentType: "text/event-stream"}, maxHeadBytes
	line := func() (string, error) {
		text, err := in.ReadSlice('\n')
		if room -= len(text); room <= 0 {
			return "", errors.New("the header block is longer than 1 MiB")
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return strings.TrimRight(string(text), "\r\n"), err
	}
	// Only a response that may have another after it is looked past, since that waits for the first body byte.
	for (!h.present || h.status/100 != 2 || h.contentType == "") && startsWith(in, "HTTP/") {
		text, err := line()
		if err != nil {
			return h, err
		}
		h = head{present: true}
		if fields := strings.Fields(text); len(fields) > 1 {
			h.status, _ = strconv.Atoi(fields[1])
		}
		if h.status < 100 || h.status > 999 {
			return h, fmt.Errorf("the input begins with %.40q, which is not an HTTP status line", text)
		}
		for text, err = line(); text != "" && err == nil; text, err = line() {
			h.take(text)
		}
		if err != nil {
			return h, err
		}
	}
	return h, nil
}

func (h *head) take(line string) {
	name, value, _ := strings.Cut(line, ":")
	switch value = strings.TrimSpace(value); strings.ToLower(name) {
	case "content-type":
		h.contentType = value
	case "content-encoding":
		h.contentEncoding = value
	case "x-request-id":
		h.requestID = value
	}
}

// encodingOf tells how the body is still compressed. `curl --compressed` decodes it and keeps the header,
// and a capture with no header may be compressed all the same.
func encodingOf(in *bufio.Reader, declared string) string {
	switch {
	case declared == "" && startsWith(in, "\x1f\x8b"):
		return "gzip"
	case declared == "" && startsWith(in, "\x28\xb5\x2f\xfd"):
		return "zstd"
	case declared == "":
		return ""
	}
	for _, text := range []string{"data:", "event:", "id:", "retry:", ": ", ":\n", ":\r", "\xef\xbb\xbf", `{"`, "\n\n", "\r\n"} {
		if startsWith(in, text) {
			return ""
		}
	}
	return declared
}
