package envoycheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 drops a byte order mark, and converts the UTF-16 that PowerShell's > writes.
func toUTF8(input []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), input)
	return text, err
}

var (
	// A {{ }} or ${ } inside a line stands for a value. One that begins its line may stand for any structure.
	inlinePlaceholder = regexp.MustCompile(`(\S[ \t]*?)(?:\{\{[^{}\n]*\}\}|\$\{[^{}\n]*\})+`)
	templateLine      = regexp.MustCompile(`(?m)^[ \t]*\{[{%]`)
)

// decode returns the documents in a JSON or YAML text.
func decode(input []byte) ([]any, error) {
	input, err := toUTF8(input)
	if err != nil {
		return nil, err
	}
	trimmed := bytes.TrimSpace(input)
	if len(trimmed) == 0 {
		return nil, errors.New("the input is empty")
	}
	if bytes.IndexByte(input, 0) >= 0 {
		return nil, errors.New("this is a binary or compressed file, not YAML or JSON")
	}
	// JSON comes first: it is much faster on a large dump, and the YAML parser refuses some of its escapes.
	documents, jsonErr := decodeAll(json.NewDecoder(bytes.NewReader(input)))
	if jsonErr == nil {
		return documents, nil
	}
	documents, err = decodeYAML(input)
	switch {
	case err == nil:
		return documents, nil
	case templateLine.Match(input):
		return nil, errors.New("this is a template: check what it renders to, as from `helm template`")
	}
	documents, retryErr := decodeYAML(inlinePlaceholder.ReplaceAll(input, []byte("${1}$$VALUE")))
	switch {
	case retryErr == nil:
		return documents, nil
	case trimmed[0] == '{':
		return nil, jsonError(input, jsonErr)
	}
	return nil, yamlError(input, err)
}

func decodeYAML(input []byte) ([]any, error) {
	return decodeAll(yaml.NewDecoder(bytes.NewReader(input)))
}

// decodeAll leaves out empty documents, as after a final "---".
func decodeAll(decoder interface{ Decode(any) error }) ([]any, error) {
	var documents []any
	for {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
}

func jsonError(input []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		input = input[:min(int(syntax.Offset), len(input))]
	}
	return fmt.Errorf("not valid JSON: line %d: %w", 1+bytes.Count(input, []byte("\n")), err)
}

// pasteFaults are what a web page or an editor leaves in a file, and the parser's message does not name.
var pasteFaults = []struct{ mark, name string }{
	{"\n\t", "a line is indented with a tab"},
	{"\u00a0", "it has a no-break space"},
	{"\n```", "it has a Markdown fence"},
}

func yamlError(input []byte, err error) error {
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(several.Errors[0])
	}
	cause := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
	for _, fault := range pasteFaults {
		if bytes.Contains(input, []byte(fault.mark)) {
			return fmt.Errorf("not valid YAML: %.200s; %s", cause, fault.name)
		}
	}
	return fmt.Errorf("not valid YAML: %.200s", cause)
}
