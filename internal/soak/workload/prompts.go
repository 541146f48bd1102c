package workload

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ssetap/ssetap/internal/soak/load"
)

// maxFileBytes bounds a prompts file, all of which is held in memory.
const maxFileBytes = 256 << 20

var (
	lineEnd = regexp.MustCompile(`\r\n?`)
	// jsonStart matches how a file of objects or a list begins, whatever its name says.
	jsonStart = regexp.MustCompile(`^\s*(\{\s*["']|\[\s*[{"])`)
)

// Prompt is one conversation to send.
type Prompt struct {
	Messages  []load.Message // At least one.
	MaxTokens int            // 0 if the prompt does not say.
}

// Ask returns the prompt that is just this text from the user.
func Ask(text string) Prompt { return Prompt{Messages: []load.Message{{Role: load.User, Text: text}}} }

// ReadPrompts reads text with one prompt a line, JSON Lines, or a JSON list. An error names the line at fault.
func ReadPrompts(path string) ([]Prompt, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	prompts, err := parsePrompts(text, strings.ToLower(filepath.Ext(path)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(prompts) == 0 {
		return nil, fmt.Errorf("%s holds no prompt", path)
	}
	return prompts, nil
}

// readText returns the file with LF for each line end. A byte order mark says if it is UTF-16.
func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB: keep only its first prompts", path, maxFileBytes>>20)
	}
	return lineEnd.ReplaceAll(text, []byte("\n")), nil
}

func parsePrompts(text []byte, extension string) ([]Prompt, error) {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d: there is a NUL byte; save the file as UTF-8 text, uncompressed", number)
		}
		if !utf8.Valid(line) {
			return nil, fmt.Errorf("line %d: this is not UTF-8 text; save the file as UTF-8", number)
		}
	}
	switch {
	case extension == ".csv" || extension == ".tsv":
		return nil, errors.New("a table is not read: save its prompts as text, one a line, or as JSON Lines")
	case slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension) || jsonStart.Match(text):
		return parseJSON(text)
	}
	var prompts []Prompt
	for line := range bytes.Lines(text) {
		if trimmed := bytes.TrimSpace(line); len(trimmed) > 0 {
			prompts = append(prompts, Ask(string(trimmed)))
		}
	}
	return prompts, nil
}

// parseJSON reads one value after another, however they are spread over lines. A list at the top is opened.
func parseJSON(text []byte) ([]Prompt, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	// failAt blames the line of the first value at or after this offset.
	failAt := func(offset int64, err error) error {
		start := len(text) - len(bytes.TrimLeft(text[offset:], " \t\n,"))
		return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:start], []byte("\n")), err)
	}
	isList := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	if isList {
		_, _ = decoder.Token() // It is the bracket that was just seen.
	}
	var prompts []Prompt
	for decoder.More() {
		offset := decoder.InputOffset()
		var value any
		if err := decoder.Decode(&value); err != nil {
			return nil, failAt(offset, fmt.Errorf("this is not valid JSON: %w", err))
		}
		prompt, err := promptFrom(value)
		if err != nil {
			return nil, failAt(offset, err)
		}
		prompts = append(prompts, prompt)
	}
	if isList {
		if _, err := decoder.Token(); err != nil {
			return nil, failAt(0, errors.New("the list that begins here is never closed"))
		}
	}
	if offset := decoder.InputOffset(); len(bytes.TrimSpace(text[offset:])) > 0 {
		return nil, failAt(offset, errors.New("this is not valid JSON: text follows the end of the prompts"))
	}
	return prompts, nil
}
