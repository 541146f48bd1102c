package envoycheck

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// node is a place in the input, whether or not anything is there. Its accessors take every
// spelling that Envoy does, and treat a value of the wrong type as absent.
type node struct {
	value  any
	path   *path
	source *source
	owner  Resource   // The nearest named resource.
	model  *yaml.Node // The same place in the shipped bootstrap, if any. Fixes are quoted from it.
}

// at descends by field names, which are given in snake_case.
func (n node) at(keys ...string) node {
	for _, key := range keys {
		n.model = modelAt(n.model, key)
		value := field(n.value, key)
		if value == nil && n.present() && field(n.value, camelCase(key)) != nil {
			key = camelCase(key)
			value = field(n.value, key)
		}
		n.value = value
		n.path = &path{n.path, key}
	}
	return n
}

// hasAny reports whether the node is a mapping with one of these fields.
func (n node) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return n.at(key).present() })
}

// children returns a list's items, or a mapping's values in the order of their keys.
func (n node) children() []node {
	var keys []string
	switch value := n.value.(type) {
	case []any:
		return n.items()
	case map[string]any:
		keys = slices.Collect(maps.Keys(value))
	case map[any]any:
		for key := range value {
			keys = append(keys, fmt.Sprint(key))
		}
	}
	slices.Sort(keys)
	children := make([]node, len(keys))
	for i, key := range keys {
		children[i] = n.at(key)
	}
	return children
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

// items returns a list's items. Envoy takes a lone value for a list of one.
func (n node) items() []node {
	n.model = firstItem(n.model)
	list, isList := n.value.([]any)
	if !isList && n.present() {
		return []node{n}
	}
	items := make([]node, len(list))
	for i, value := range list {
		items[i] = node{value, &path{n.path, i}, n.source, n.owner, n.model}
	}
	return items
}

// like pairs the node with another place in the shipped bootstrap.
func (n node) like(model *yaml.Node) node {
	n.model = model
	return n
}

// as makes the node the owner of what lies under it, if it has a name.
func (n node) as(kind string) node { return n.named(kind, n.name()) }

func (n node) named(kind, name string) node {
	if name != "" {
		n.owner = Resource{kind, name}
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

// isPlaceholder reports whether the value is still to be filled in, as by envsubst or Helm.
func (n node) isPlaceholder() bool {
	return strings.Contains(n.text(), "$") || strings.Contains(n.text(), "{{")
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
	if n.hasAny("seconds", "nanos") {
		seconds = n.at("seconds").number(0) + n.at("nanos").number(0)/1e9
	} else if err != nil {
		return fallback
	}
	return time.Duration(min(seconds, century) * float64(time.Second))
}

// contains reports whether a list has this item.
func (n node) contains(item string) bool {
	return slices.ContainsFunc(n.items(), func(other node) bool { return other.is(item) })
}
