package capture

import (
	"bufio"
	"errors"
	"regexp"
)

var (
	traceStart = regexp.MustCompile(`^` + blankLines + traceTime + `(?:== Info: |=> Send header, )`)
	errTrace   = errors.New("this is the output of curl --trace, which rewrites the body: capture with -D - or -v")
)

// lookalikes are the ways in which saving or pasting a sound stream makes it look malformed. They are named and not
// undone, because a server can send the same bytes.
var lookalikes = []struct {
	mark *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`(?:^|\r\n\r\n)[[:xdigit:]]+\r\n(?:data|event):`),
		"the body has HTTP's chunk sizes in it; if it is from curl, capture without --raw"},
	{regexp.MustCompile(`\x1b\[[\d;]*m`),
		"there are a terminal's colour codes in it; save the output with > instead"},
	{regexp.MustCompile(`^\s*b?["'](?:data|event):`),
		"the events are in quotes, as a program prints a string; save the bytes themselves"},
	{regexp.MustCompile("(?m)^[ \t]*```"),
		"there is text around a code block; keep only the block"},
	{regexp.MustCompile(`(?m)^[ \t\d]*[ \t](?:data|event): `),
		"some lines are indented or numbered; if this is a paste, take that off"},
	{regexp.MustCompile(`(?m)^[ \t]+\r?$`),
		"the lines between events have spaces in them; if this is a paste, take the spaces off the end of each line"},
	{regexp.MustCompile(`(?m)^data:.*\}\r?\n(?:data|event):`),
		"there are no blank lines between events; if this is a paste or a log, it may have dropped them"},
}

// lookalikeHint returns the hint for the bytes that have arrived so far, or "". It waits for no more.
func lookalikeHint(in *bufio.Reader) string {
	start, _ := in.Peek(min(in.Buffered(), maxPeekBytes)) // This cannot fail.
	for _, lookalike := range lookalikes {
		if lookalike.mark.Match(start) {
			return lookalike.hint
		}
	}
	return ""
}
