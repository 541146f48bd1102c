//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/envoy"
)

var (
	bootstraps = map[string]string{
		"": envoy.Observing, observing: envoy.Observing, inline: envoy.Inline, stamped: envoy.Stamped,
	}
	bootstrapFiles = map[string]string{observing: "envoy.yaml", inline: "envoy-inline.yaml"}
)

type mapping = map[string]any

// bootstrap returns the shipped configuration of a form, less what the setup has no use for. The tap to compare
// with gets that of its own checkout, since what Envoy sends a tap is part of its cost.
func (b *bench) bootstrap(s setup, http2 bool) string {
	text := []byte(bootstraps[s.form])
	if s.processor == tapBefore {
		text = must(os.ReadFile(filepath.Join(filepath.Dir(b.before), "..", "envoy", bootstrapFiles[s.form])))
	}
	var config mapping
	check(yaml.Unmarshal(text, &config))
	eachMapping(config, func(m mapping) {
		if s == bare || s.processor == stock {
			delete(m, "access_log")
			delete(m, "upstream_log")
		}
		if s == bare {
			dropTap(m, "http_filters")
			dropTap(m, "clusters")
		}
		if http2 && m["name"] == "backend" && m["load_assignment"] != nil {
			m["http2_protocol_options"] = mapping{}
		}
	})
	return string(must(yaml.Marshal(config)))
}

// dropTap removes the item named ssetap from the list under the key.
func dropTap(m mapping, key string) {
	if items, ok := m[key].([]any); ok {
		m[key] = slices.DeleteFunc(items, func(item any) bool { return item.(mapping)["name"] == "ssetap" })
	}
}

func eachMapping(value any, visit func(mapping)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			eachMapping(item, visit)
		}
	case mapping:
		visit(value)
		for _, child := range value {
			eachMapping(child, visit)
		}
	}
}
