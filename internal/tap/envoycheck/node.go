package envoycheck

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// node is a place in the checked file, whether or not anything is there. Its accessors take every
// spelling that Envoy does, and treat a value of the wrong type as absent.
type node struct {
	value any
	path  string     // As jq and yq write it.
	owner string     // The nearest named resource, such as `cluster "ssetap"`.
	model *yaml.Node // The same place in the shipped bootstrap, if any. Fixes are quoted from it.
}

// at descends by field names, which are given in snake_case.
func (n node) at(keys ...string) node {
	for _, key := range keys {
		n.model = modelAt(n.model, key)
		value := field(n.value, key)
		if value == nil {
			if value = field(n.value, camelCase(key)); value != nil {
				key = camelCase(key)
			}
		}
		n.value = value
		if strings.ContainsFunc(key, notInIdentifier) {
			n.path += fmt.Sprintf("[%q]", key)
		} else {
			n.path += "." + key
		}
	}
	return n
}

func field(mapping any, key string) any {
	switch m := mapping.(type) {
	case map[string]any:
		return m[key]
	case map[any]any: // A key is not a plain string, as with Envoy's !ignore tag.
		return m[key]
	}
	return nil
}

func camelCase(key string) string {
	words := strings.Split(key, "_")
	for i, word := range words {
		if i > 0 && word != "" {
			words[i] = strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return strings.Join(words, "")
}

func notInIdentifier(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// items returns a list's items. Envoy takes a lone value for a list of one.
func (n node) items() []node {
	n.model = firstItem(n.model)
	list, isList := n.value.([]any)
	if !isList && n.present() {
		return []node{n}
	}
	items := make([]node, len(list))
	for i, value := range list {
		items[i] = node{value, fmt.Sprintf("%s[%d]", n.path, i), n.owner, n.model}
	}
	return items
}

// like pairs the node with another place in the shipped bootstrap.
func (n node) like(model *yaml.Node) node {
	n.model = model
	return n
}

// as makes the node the owner of what lies under it, if it has a name.
func (n node) as(kind string) node {
	if name := n.name(); name != "" {
		n.owner = fmt.Sprintf("%s %q", kind, name)
	}
	return n
}

// unwrap returns the message in a typed_config and its type, looking through a TypedStruct.
func (n node) unwrap() (message node, typeName string) {
	typeName = n.at("@type").text()
	if strings.HasSuffix(typeName, ".TypedStruct") {
		return n.at("value").like(n.model), n.at("type_url").text()
	}
	return n, typeName
}

func (n node) present() bool { return n.value != nil }

func (n node) name() string { return n.at("name").text() }

// text returns a scalar, also from the long form of a wrapper such as UInt32Value.
func (n node) text() string {
	if wrapped := field(n.value, "value"); wrapped != nil {
		n.value = wrapped
	}
	switch n.value.(type) {
	case string, bool, int, int64, uint64, float64:
		return fmt.Sprint(n.value)
	}
	return ""
}

// is compares without regard to case, as Envoy does for enums and YAML 1.1 booleans.
func (n node) is(spellings ...string) bool {
	for _, spelling := range spellings {
		if strings.EqualFold(n.text(), spelling) {
			return true
		}
	}
	return false
}

func (n node) isTrue() bool { return n.is("true", "yes", "on", "y") }

func (n node) number(fallback float64) float64 {
	if number, err := strconv.ParseFloat(n.text(), 64); err == nil {
		return number
	}
	return fallback
}

// duration reads "1.5s" and {seconds: 1, nanos: 500000000}.
func (n node) duration(fallback time.Duration) time.Duration {
	const century = 100 * 365 * 24 * 3600 // Envoy takes more than a time.Duration holds.
	seconds, err := strconv.ParseFloat(strings.TrimSuffix(n.text(), "s"), 64)
	if whole, nanos := n.at("seconds"), n.at("nanos"); whole.present() || nanos.present() {
		seconds = whole.number(0) + nanos.number(0)/1e9
	} else if err != nil {
		return fallback
	}
	return time.Duration(min(seconds, century) * float64(time.Second))
}
