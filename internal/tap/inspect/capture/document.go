package capture

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A parser returns the documents of a file as plain maps and lists, because recorders disagree on the types of fields,
// and because an error about a type would quote the value, which can be a key.
type parser func(content []byte) (documents []any, err error)

func parseJSON(content []byte) ([]any, error) {
	var document any
	err := json.Unmarshal(content, &document)
	return []any{document}, err
}

func parseYAML(content []byte) (documents []any, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		standardize(&root)
		var document any
		if err := root.Decode(&document); err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
}

// standardize turns what only Ruby or Python can read into plain YAML.
func standardize(node *yaml.Node) {
	switch {
	case node.Tag == "!binary":
		node.Tag = "!!binary"
	case strings.HasSuffix(node.Tag, ".istr"): // aiohttp's type for a header's name.
		*node = yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: firstArgument(node)}
	}
	for _, child := range node.Content {
		standardize(child)
	}
}

// firstArgument returns the text that a Python object was made from. Its node is a list of arguments, or a mapping
// that begins with that list.
func firstArgument(object *yaml.Node) string {
	if object.Kind == yaml.MappingNode && len(object.Content) > 1 {
		object = object.Content[1]
	}
	if len(object.Content) == 0 {
		return ""
	}
	return object.Content[0].Value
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

// eachPair calls set for each header of a list of names and values.
func eachPair(headers any, set func(name, value string)) {
	for _, header := range list(headers) {
		set(text(header, "name"), text(header, "value"))
	}
}
