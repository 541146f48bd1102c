package capture

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxHeadBytes limits all header blocks together.
const maxHeadBytes = 1 << 20

var (
	headStart  = regexp.MustCompile(`^HTTP/`)
	statusLine = regexp.MustCompile(`^\S*HTTP/\S*\s+([1-9]\d\d)(?:\s|$)`)
)

// readSingle reads a body with or without the header blocks of `curl -i`. The last block is the response's. Any before
// it are a 100 Continue, a redirect or a proxy's answer.
func readSingle(in *bufio.Reader, clock func() time.Duration) (*Response, error) {
	if peek(in, traceStart) != nil {
		return nil, errTrace
	}
	r := &Response{}
	room := maxHeadBytes
	for peek(in, headStart) != nil {
		block, err := readHeadBlock(in, &room)
		if err != nil {
			return nil, err
		}
		r = &Response{Status: statusOf(block[0]), HeadersAt: clock()}
		if r.Status == 0 {
			return nil, fmt.Errorf("the input begins with %.40q, which is not an HTTP status line", block[0])
		}
		for _, line := range block[1:] {
			r.setHeaderLine(line)
		}
	}
	if r.Status == 0 {
		r.ContentType = cmp.Or(framingOf(in), "text/event-stream")
	}
	r.setBody(in)
	return r, nil
}

// readHeadBlock returns the lines up to a blank one, and takes their length off room.
func readHeadBlock(in *bufio.Reader, room *int) ([]string, error) {
	var block []string
	for {
		raw, err := in.ReadSlice('\n')
		*room -= len(raw)
		if *room <= 0 {
			return nil, errors.New("the header block is longer than 1 MiB")
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		line := strings.TrimRight(string(raw), "\r\n")
		if line == "" {
			return block, nil
		}
		block = append(block, line)
	}
}

// statusOf returns the code of a status line, and 0 for any other line.
func statusOf(line string) int {
	match := statusLine.FindStringSubmatch(line)
	if match == nil {
		return 0
	}
	status, _ := strconv.Atoi(match[1]) // It is three digits.
	return status
}

func (r *Response) setHeaderLine(line string) {
	name, value, _ := strings.Cut(line, ":")
	r.setHeader(name, value)
}
