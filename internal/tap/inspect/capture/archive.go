package capture

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxArchiveBytes limits a HAR file or a cassette, which is read whole.
const maxArchiveBytes = 256 << 20

// format is one layout of an archive.
type format struct {
	name  string
	start *regexp.Regexp
	parse func(text []byte) (document any, err error)
	// entries returns the list of exchanges, or anything else if the document has none.
	entries  func(document any) any
	response func(entry any) *Response
}

var formats = []format{
	{
		"HAR file", regexp.MustCompile(`^` + bom + `\s*\{\s*"log"\s*:\s*\{`),
		parseJSON, harEntries, harResponse,
	},
	{
		"cassette", regexp.MustCompile(`^` + bom + `\s*\{\s*(?:"(?:version|recorded_with)"\s*:[^,\n]+,\s*)?` +
			`"(?:http_)?interactions"\s*:`),
		parseJSON, cassetteEntries, cassetteResponse,
	},
	{
		"cassette", regexp.MustCompile(`^` + bom + `(?:(?:#|%YAML|---|version:|recorded_with:)[^\n]*\n|[ \t]*\r?\n)*` +
			`(?:http_)?interactions:`),
		parseYAML, cassetteEntries, cassetteResponse,
	},
}

// openArchive returns the responses of a HAR file or a cassette, which may be gzipped, and nil for any other input.
func openArchive(in *bufio.Reader) iter.Seq2[*Response, error] {
	zipped := peek(in, gzipStart) != nil
	start := in
	if zipped {
		start = bufio.NewReaderSize(gunzip(&peeker{in: in}), maxPeekBytes)
	}
	for _, f := range formats {
		if peek(start, f.start) == nil {
			continue
		}
		if zipped {
			return f.responses(gunzip(in))
		}
		return f.responses(in)
	}
	return nil
}

func gunzip(in io.Reader) io.Reader {
	reader, err := gzip.NewReader(in)
	if err != nil {
		return failing{err}
	}
	return reader
}

// failing is a reader that has nothing but an error.
type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func (f format) responses(in io.Reader) iter.Seq2[*Response, error] {
	return func(yield func(*Response, error) bool) {
		entries, err := f.readEntries(in)
		if err != nil {
			yield(nil, fmt.Errorf("this %s cannot be read: %w", f.name, err))
			return
		}
		for _, entry := range entries {
			r := f.response(entry)
			r.RequestID = "" // Nothing but the method and the path is shown of an archive's exchange.
			if !yield(r, nil) {
				return
			}
		}
	}
}

func (f format) readEntries(in io.Reader) ([]any, error) {
	content, err := io.ReadAll(io.LimitReader(in, maxArchiveBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxArchiveBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxArchiveBytes>>20)
	}
	document, err := f.parse(bytes.TrimPrefix(content, []byte("\uFEFF")))
	return list(f.entries(document)), err
}

// Documents are parsed into plain maps and lists, because recorders disagree on the types of fields, and because an
// error about a type would quote the value, which can be a key.
func parseJSON(content []byte) (document any, err error) {
	err = json.Unmarshal(content, &document)
	return document, err
}

func parseYAML(content []byte) (document any, err error) {
	var root yaml.Node
	if err := yaml.Unmarshal(content, &root); err != nil {
		return nil, err
	}
	standardizeTags(&root)
	err = root.Decode(&document)
	return document, err
}

// standardizeTags turns Ruby's !binary into YAML's own tag for base64.
func standardizeTags(node *yaml.Node) {
	if node.Tag == "!binary" {
		node.Tag = "!!binary"
	}
	for _, child := range node.Content {
		standardizeTags(child)
	}
}

// at descends into a document by keys, and gives nil where there is nothing.
func at(value any, keys ...string) any {
	for _, key := range keys {
		mapping, _ := value.(map[string]any)
		value = mapping[key]
	}
	return value
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

// text returns the string at these keys, or "".
func text(value any, keys ...string) string {
	found, _ := at(value, keys...).(string)
	return found
}

// number returns the integer at these keys, or 0.
func number(value any, keys ...string) int {
	found, _ := strconv.Atoi(fmt.Sprint(at(value, keys...))) // Anything else gives 0.
	return found
}

// fromBase64 returns a reader of the decoded text, whose error names the cause.
func fromBase64(encoded string) io.Reader {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		return failing{fmt.Errorf("the body is not base64: %w", err)}
	}
	return bytes.NewReader(decoded)
}

// setSavedBody attaches a body from an archive. After its bytes, every read returns end.
func (r *Response) setSavedBody(body io.Reader, end error) {
	r.setBody(bufio.NewReaderSize(io.MultiReader(body, failing{end}), maxPeekBytes))
}
