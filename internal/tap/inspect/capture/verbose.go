package capture

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"regexp"
	"strings"
	"time"
)

var (
	verboseStart = regexp.MustCompile(`^` + blankLines + `(?:` + meterHeading + `)?(?:` + meterUpdate + `)*` +
		traceTime + `(?:\* |Note: |> [A-Z]+ \S+ HTTP/|< HTTP/)`)
	requestLine   = regexp.MustCompile(`^` + traceTime + `> ([A-Z]+) (\S+) HTTP/`)
	requestHeader = regexp.MustCompile(`^` + traceTime + `> ([\w-]+):(.*)`)
	responseMark  = regexp.MustCompile(`^` + traceTime + `<`)
	// echoedHead is a header block that -i writes to the standard output as well.
	echoedHead = regexp.MustCompile(`^(?:HTTP/(?:[^\r\n]+\r?\n)+\r?\n)+`)
)

// verbose reads the output of `curl -v`.
type verbose struct {
	in    *bufio.Reader
	clock func() time.Duration
	// request is the latest one. curl does not show its body.
	request Request
}

func verboseResponses(in *bufio.Reader, clock func() time.Duration) iter.Seq2[*Response, error] {
	return func(yield func(*Response, error) bool) {
		v := &verbose{in: in, clock: clock}
		for count := 0; ; count++ {
			r, err := v.readHead()
			if errors.Is(err, io.EOF) && count > 0 {
				return
			}
			if errors.Is(err, io.EOF) {
				err = errors.New("this is the output of curl -v, and it shows no response")
			}
			if err != nil {
				yield(nil, err)
				return
			}
			body := withoutMessages(in, v.takeRequest)
			skip(body, echoedHead)
			r.setBody(body)
			if !yield(r, nil) {
				return
			}
		}
	}
}

// readHead passes over everything up to the end of the next final header block.
func (v *verbose) readHead() (*Response, error) {
	var r *Response
	echoed := false // Whether -i repeats each header line at once.
	for {
		raw, err := v.in.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		raw = progress.ReplaceAll(raw, nil)
		v.takeRequest(raw)
		if header := requestHeader.FindSubmatch(raw); header != nil {
			v.request.setHeader(string(header[1]), string(header[2]))
		}
		mark := responseMark.Find(raw)
		line := strings.TrimSpace(string(raw[len(mark):]))
		status := statusOf(line)
		switch {
		case mark == nil:
			echoed = echoed || status != 0
		case status >= 200:
			r = &Response{Request: v.request, Status: status}
		case r == nil:
		case line != "":
			r.setHeaderLine(line)
		default:
			r.HeadersAt = v.clock()
			if echoed {
				_, _ = v.in.ReadSlice('\n') // The blank line's echo. The body's reader will meet any error again.
			}
			return r, nil
		}
	}
}

// takeRequest notes a request line, and reports whether the line is one.
func (v *verbose) takeRequest(line []byte) bool {
	match := requestLine.FindSubmatch(line)
	if match != nil {
		v.request = newRequest(string(match[1]), string(match[2]))
	}
	return match != nil
}
