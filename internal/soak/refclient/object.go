package refclient

import (
	"encoding/json"
	"strings"
)

// object is a decoded JSON object. Its methods take dotted paths, which look into every item of an
// array, and use the first value that is neither null nor empty.
type object map[string]any

// decode returns nil unless the data is one JSON object.
func decode(data []byte) object {
	var o object
	if json.Unmarshal(data, &o) != nil {
		return nil
	}
	return o
}

func find(value any, path string) any {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			if found := find(item, path); found != nil {
				return found
			}
		}
		return nil
	}
	if value == nil || value == "" {
		return nil
	}
	if path == "" {
		return value
	}
	key, rest, _ := strings.Cut(path, ".")
	fields, _ := value.(map[string]any)
	return find(fields[key], rest)
}

func (o object) value(paths ...string) any {
	for _, path := range paths {
		if found := find(map[string]any(o), path); found != nil {
			return found
		}
	}
	return nil
}

func (o object) has(paths ...string) bool { return o.value(paths...) != nil }

func (o object) text(paths ...string) string {
	text, _ := o.value(paths...).(string)
	return text
}

func (o object) number(paths ...string) int {
	number, _ := o.value(paths...).(float64)
	return int(number)
}

func (o object) child(paths ...string) object {
	child, _ := o.value(paths...).(map[string]any)
	return child
}

// children returns the objects in the array under a key.
func (o object) children(key string) []object {
	items, _ := o[key].([]any)
	var children []object
	for _, item := range items {
		if child, ok := item.(map[string]any); ok {
			children = append(children, child)
		}
	}
	return children
}
