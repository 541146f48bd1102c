package capture

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

const (
	// traceTime is what --trace-time and -vv put before each of curl's lines.
	traceTime = `(?:\d\d:\d\d:\d\d\.\d{6} (?:\[\w+-\w+\] )?)?`
	// meterHeading and meterUpdate make up the progress meter. An update has twelve columns, of which three are times.
	// Only the last update has a line ending.
	meterHeading = ` *% Total [^\n]*\n[^\n]*\n`
	meterUpdate  = `\r(?: *[\d.]+[kMGTP]?){8}(?: +[-\d:]{7,8}){3} +[\d.]+[kMGTP]?\n?`
)

var (
	meterStart = regexp.MustCompile(`^` + blankLines + meterHeading)
	progress   = regexp.MustCompile(meterUpdate)
	// message is a whole line from curl.
	message = regexp.MustCompile(`^` + traceTime + `(?:\* |curl: \(\d+\) |Note: |  % Total | {30,}Dload )`)
	// interruption is one of the messages that curl writes while a body arrives, wherever it begins in a line.
	interruption = regexp.MustCompile(traceTime + `(?:[{}] \[\d+ bytes data\]|curl: \(\d+\) [^"\n]*|\* (?:` +
		`Connection #\d+ to |[Cc]losing connection|shutting down connection|TLSv1\.\d \(|transfer closed with |` +
		`Recv failure|Operation timed out|HTTP/\d stream \d|Leftovers after chunking)[^"\n]*)\r?\n$`)
	failure = regexp.MustCompile(`curl: \(\d+\)|\* (?:transfer closed with|Recv failure|Operation timed out|` +
		`HTTP/\d stream \d+ was (?:not closed|reset))`)
)

// withoutMessages returns curl's standard output from a capture that has its standard error too, up to a line for which
// isEnd reports true. Without -N curl writes the body in blocks, so a message can land in the middle of a line.
func withoutMessages(in *bufio.Reader, isEnd func(line []byte) bool) *bufio.Reader {
	var announced, present, failed, midLine bool
	edit := func(line []byte) ([]byte, error) {
		line = progress.ReplaceAll(line, nil)
		if isEnd(line) {
			return nil, io.EOF
		}
		fromCurl := interruption.Find(line)
		if !midLine && message.Match(line) {
			fromCurl = line
		}
		announced = announced || bytes.Contains(fromCurl, []byte("{ ["))
		failed = failed || failure.Match(fromCurl)
		line = line[:len(line)-len(fromCurl)]
		if len(line) > 0 {
			present = true
			midLine = line[len(line)-1] != '\n'
		}
		return line, nil
	}
	atEnd := func(err error) error {
		switch {
		case !errors.Is(err, io.EOF):
			return err
		case announced && !present:
			return ErrNoBody
		case failed:
			return ErrBroken
		}
		return err
	}
	return (&lineFilter{in: in, edit: edit, atEnd: atEnd}).buffered()
}
