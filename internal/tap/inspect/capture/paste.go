package capture

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strings"
)

const (
	blankLines = `(?:[ \t]*\r?\n)*`
	// firstWords are how a stream, a header block or curl's messages begin.
	firstWords = `(?:data:|event:|id:|retry:|:[ \r\n]|HTTP/|\* |\[?\{"|\[\{\r?\n)`
	// prompt covers "$", "me@box:~$", "[me@box ~]$", "me@box work %" and "PS C:\>", each after an optional "(venv)".
	prompt = `(?:\(\S+\) )?(?:\S*|\[\S+@[^\]\n]*\]|[\w.-]+@\S+ \S+ |PS [^\n>]*)[$%#>]`
)

var (
	fenceStart = regexp.MustCompile(`^` + blankLines + "[ \t]*```\\w*\r?\n")
	fenceLine  = regexp.MustCompile("^[ \t]*```\\s*$")
	// commandLine matches a shell prompt with a curl command, which quotes and backslashes carry over several lines.
	// Its group is the prompt.
	commandLine = regexp.MustCompile(`^` + blankLines + `[ \t]*(?:(` + prompt + `) )?curl ` +
		`(?:'[^']*'|"(?:[^"\\]|\\(?s:.))*"|\\\r?\n|\\[^\r\n]|[^'"\\\n])*\n`)
	// firstLine has what stands before the first words as its group. It prefers nothing, and then the shortest text.
	firstLine = regexp.MustCompile(`^` + blankLines + `((?:[^\n\x00]{0,160}?[ \t])??)` + firstWords)

	// One space is not indentation but a fault that servers have, so it stays.
	indentation = regexp.MustCompile(`^(?:[ \t>]{2,}|\t)$`)
	// logPrefix finds a time of day, a number of seconds, or the "name | " of Docker Compose.
	logPrefix = regexp.MustCompile(`\d:\d\d:\d\d|^\W*\d+\.\d+ ?m?s?\W*$|^\W*\d{10,}\W*$|^[\w.-]+ +\| +$`)
	// prefixPart splits a prefix into words, runs of spaces and other characters.
	prefixPart   = regexp.MustCompile(`[[:alnum:]]+|[ \t]+|.`)
	alphanumeric = regexp.MustCompile(`[[:alnum:]]`)
)

// unpaste takes off what a terminal, a log or a quotation put around a capture. It names what it took off each
// line, since a server that really sent that has a fault which the result then hides.
func unpaste(in *bufio.Reader) (clean *bufio.Reader, removed string) {
	if framingOf(in) != "" || peek(in, gzipStart) != nil || peek(in, zstdStart) != nil {
		return in, "" // These have no lines to wait for.
	}
	in = withoutCommand(in)
	first := peek(in, firstLine)
	if first == nil {
		return in, ""
	}
	prefix := strings.ToValidUTF8(first[1], "?")
	var pattern string
	switch {
	case indentation.MatchString(prefix):
		removed = "indentation"
		pattern = regexp.QuoteMeta(prefix)
	case logPrefix.MatchString(prefix):
		removed = "timestamp or log prefix"
		pattern = patternLike(prefix)
	default:
		return in, ""
	}
	_, _ = in.Discard(strings.LastIndexByte(first[0], '\n') + 1) // The blank lines are buffered.
	return (&lineFilter{in: in, edit: withoutPrefix(pattern)}).buffered(), removed
}

// withoutCommand takes off the curl command with which the input begins, and the empty prompt that follows its output.
func withoutCommand(in *bufio.Reader) *bufio.Reader {
	command := peek(in, commandLine)
	if command == nil {
		return in
	}
	_, _ = in.Discard(len(command[0])) // These bytes are buffered.
	shown := command[1]
	if shown == "" || shown == ">" { // A lone > is also the blank line of a quotation.
		return in
	}
	edit := func(line []byte) ([]byte, error) {
		if string(bytes.TrimSpace(line)) == shown {
			return nil, nil
		}
		return line, nil
	}
	return (&lineFilter{in: in, edit: edit}).buffered()
}

// unfence returns the content of the Markdown code block with which the input begins, or else the input.
func unfence(in *bufio.Reader) *bufio.Reader {
	if !skip(in, fenceStart) {
		return in
	}
	edit := func(line []byte) ([]byte, error) {
		if fenceLine.Match(line) {
			return nil, io.EOF
		}
		return line, nil
	}
	return (&lineFilter{in: in, edit: edit}).buffered()
}

// patternLike returns a pattern for the prefixes of the same shape: other words, between the same punctuation.
func patternLike(prefix string) string {
	words := strings.TrimRight(prefix, " \t")
	pattern := prefixPart.ReplaceAllStringFunc(words, func(part string) string {
		switch {
		case strings.TrimSpace(part) == "":
			return `[ \t]*`
		case alphanumeric.MatchString(part):
			return `[[:alnum:]]+`
		}
		return regexp.QuoteMeta(part)
	})
	return pattern + prefix[len(words):]
}

// withoutPrefix takes a prefix off each line that has it. On a blank line, editors trim the prefix's spaces.
func withoutPrefix(pattern string) func([]byte) ([]byte, error) {
	prefix := regexp.MustCompile("^" + pattern)
	blank := regexp.MustCompile(`^(?:` + strings.TrimRight(pattern, " \t") + `)?[ \t]*\r?\n?$`)
	return func(line []byte) ([]byte, error) {
		if blank.Match(line) {
			return line[len(bytes.TrimRight(line, "\r\n")):], nil
		}
		return line[len(prefix.Find(line)):], nil
	}
}
