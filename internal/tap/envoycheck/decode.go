package envoycheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// decode returns the documents in a JSON or YAML text.
func decode(input []byte) ([]any, error) {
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
	documents, err := decodeAll(yaml.NewDecoder(bytes.NewReader(input)))
	switch {
	case err == nil:
		return documents, nil
	case trimmed[0] == '{' && !bytes.HasPrefix(trimmed, []byte("{{")):
		return nil, jsonError(input, jsonErr)
	}
	return nil, yamlError(input, err)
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

// pasteFaults are what a template, a web page or an editor leaves in a file, and the parser's message does not name.
var pasteFaults = []struct{ mark, name string }{
	{"{{", "it looks like a template: check what it renders to, as from `helm template`"},
	{"${", "it looks like a template: check what it renders to, as from `envsubst`"},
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
