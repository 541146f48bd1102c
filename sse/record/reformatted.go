package record

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// reformattedStart matches records that a tool such as jq has gathered into an array, or spread over several lines.
// Its groups are a byte-order mark, and the array's bracket.
var reformattedStart = regexp.MustCompile(`^(\x{feff})?\s*(?:(\[)\s*\{|\{\r?\n\s)`)

// readReformatted reads all of the input if that begins as reformatted records do, and reports whether it does. The
// number in a LineError then counts records.
func readReformatted(input *bufio.Reader, lines *lineDecoder) (isReformatted bool, err error) {
	const enough = 16 // Less than any record, so that one that has arrived is not held up.
	start, err := input.Peek(enough)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	match := reformattedStart.FindSubmatch(start)
	if match == nil {
		return false, nil
	}
	inArrays := len(match[2]) > 0
	_, _ = input.Discard(len(match[1])) // It has been peeked at.

	limited := &io.LimitedReader{R: input, N: maxLineBytes}
	values := json.NewDecoder(limited)
	for {
		var err error
		if inArrays {
			err = skipBrackets(values, lines.number == 0)
		}
		var value json.RawMessage
		if err == nil {
			err = values.Decode(&value)
		}
		switch {
		case errors.Is(err, io.EOF) && limited.N > 0:
			return true, nil
		case err != nil:
			return true, fmt.Errorf("the JSON is broken, or has an item longer than 1 MiB, after %d records: %w",
				lines.number, err)
		}
		lines.number++
		limited.N = maxLineBytes
		if !lines.acceptWhole(value) {
			return true, nil
		}
	}
}

// skipBrackets goes to the next item, even if that is in a further array.
func skipBrackets(values *json.Decoder, atStart bool) error {
	for atStart || !values.More() {
		bracket, err := values.Token()
		if err != nil {
			return err
		}
		atStart = bracket == json.Delim(']')
	}
	return nil
}
