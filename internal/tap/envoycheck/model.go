package envoycheck

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// model holds the parts of the shipped bootstrap, from which every fix is quoted.
type model struct {
	filter, accessLog, route, tapCluster, backendCluster *yaml.Node
}

func parseModel(bootstrap string) (model, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(bootstrap), &document); err != nil {
		return model{}, fmt.Errorf("the built-in bootstrap: %w", err)
	}
	first := func(n *yaml.Node, lists ...string) *yaml.Node {
		for _, list := range lists {
			n = firstItem(modelAt(n, list))
		}
		return n
	}
	resources := modelAt(firstItem(&document), "static_resources")
	manager := modelAt(first(resources, "listeners", "filter_chains", "filters"), "typed_config")
	clusters := modelAt(resources, "clusters").Content
	return model{
		filter:         first(manager, "http_filters"),
		accessLog:      first(manager, "access_log"),
		route:          first(modelAt(manager, "route_config"), "virtual_hosts", "routes"),
		backendCluster: clusters[0],
		tapCluster:     clusters[len(clusters)-1],
	}, nil
}

func modelAt(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		var child *yaml.Node
		for i := 0; n != nil && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if n.Content[i].Value == key {
				child = n.Content[i+1]
			}
		}
		n = child
	}
	return n
}

func firstItem(n *yaml.Node) *yaml.Node {
	if n == nil || n.Kind == yaml.MappingNode || len(n.Content) == 0 {
		return nil
	}
	return n.Content[0]
}

// oneLine writes a value in YAML's flow style, without comments.
func oneLine(n *yaml.Node) string {
	var parts []string
	for _, child := range n.Content {
		parts = append(parts, oneLine(child))
	}
	switch {
	case n.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case n.Kind == yaml.MappingNode:
		var pairs []string
		for i := 0; i < len(parts); i += 2 {
			pairs = append(pairs, parts[i]+": "+parts[i+1])
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	case n.Style == yaml.DoubleQuotedStyle:
		return fmt.Sprintf("%q", n.Value)
	}
	return n.Value
}

// listItem writes a value as an item to paste into a list, with its comments.
func listItem(n *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode([]*yaml.Node{n}) // It came from the parser, and the writer cannot fail.
	return text.String()
}
