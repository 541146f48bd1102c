package envoycheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode reads JSON or YAML, in UTF-8 or in the UTF-16 that PowerShell's > writes.
func decode(input []byte) (node, error) {
	input, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), input)
	if err != nil {
		return node{}, err
	}
	if len(bytes.TrimSpace(input)) == 0 {
		return node{}, errors.New("the input is empty")
	}
	// JSON first: it is much faster on a large dump, and the YAML parser refuses some of its escapes.
	var root node
	jsonErr := json.Unmarshal(input, &root.value)
	if jsonErr == nil {
		return root, nil
	}
	err = yaml.Unmarshal(input, &root.value)
	if err == nil {
		return root, nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](jsonErr); ok && bytes.TrimSpace(input)[0] == '{' {
		line := 1 + bytes.Count(input[:min(int(syntax.Offset), len(input))], []byte("\n"))
		return node{}, fmt.Errorf("not valid JSON: line %d: %w", line, jsonErr)
	}
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		err = errors.New(several.Errors[0])
	}
	cause := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
	return node{}, fmt.Errorf("not valid YAML: %.200s", cause)
}
