package envoycheck

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxNesting bounds documents inside the strings of other documents.
const maxNesting = 3

// input is the Envoy configuration that the files hold, wherever in them it stands.
type input struct {
	files      []string
	configs    []*config
	links      []string     // The files that xDS config sources name.
	unreadable []unreadable // Strings that look like Envoy's configuration and do not parse.
	kinds      []string     // The kinds of the Kubernetes objects seen.
	hint       string       // How to get Envoy's configuration out of the control plane whose resources were seen.
}

type unreadable struct {
	at    node
	cause error
}

func (in *input) readFile(file File) error {
	in.files = append(in.files, file.Name)
	return file.wrap(in.read(file.Data, source{file: file.Name}))
}

func (in *input) read(text []byte, from source) error {
	documents, err := decode(text)
	for i, document := range documents {
		own := from
		if len(documents) > 1 {
			own.within = joinParts(", ", from.within, fmt.Sprintf("document %d", i+1))
		}
		root := node{value: document, source: &own}
		in.search(root, root, in.newConfig(root, true))
	}
	return err
}

// newConfig starts a configuration. A shared one lends its clusters and routes to the others.
func (in *input) newConfig(root node, shared bool) *config {
	c := &config{input: in, root: root, shared: shared, resources: map[Resource]node{}}
	in.configs = append(in.configs, c)
	return c
}

// search looks for configuration at a node and below it. Resources outside any bootstrap or dump go to loose.
func (in *input) search(n, parent node, loose *config) {
	if n.at("apiVersion").present() && n.at("kind").present() {
		in.searchObject(n, loose)
		return
	}
	sections := n.at("configs").items()
	switch {
	case n.hasAny("static_resources", "dynamic_resources"):
		in.newConfig(n, n.hasAny("dynamic_resources")).readBootstrap(n)
	case slices.ContainsFunc(sections, isDumpSection):
		in.newConfig(n, false).readDump(sections...)
	case isDumpSection(n):
		in.newConfig(n, true).readDump(n)
	case n.hasAny("filter_chains", "default_filter_chain"):
		loose.addListener(n)
	case n.hasAny("virtual_hosts"):
		loose.keep(kindRouteTable, n)
	case isCluster(n):
		loose.keep(kindCluster, n)
		loose.clusterList = parent
	default:
		in.searchText(n, n.text())
		for _, child := range n.children() {
			in.search(child, n, loose)
		}
	}
}

// searchObject looks in a Kubernetes object.
func (in *input) searchObject(object node, loose *config) {
	kind, group := object.at("kind").text(), object.at("apiVersion").text()
	if identifier.MatchString(kind) {
		object = object.named(kind, object.at("metadata", "name").text())
	}
	if kind != "List" {
		in.kinds = append(in.kinds, kind)
	}
	switch {
	case strings.Contains(group, ".istio.io/"):
		in.hint = "check the output of `istioctl proxy-config all POD -o json`"
	case strings.Contains(group, "gateway.envoyproxy.io/") || strings.HasPrefix(group, "gateway.networking."):
		in.hint = "check the output of `egctl x translate --to xds`, or of the gateway's /config_dump"
	case kind == "Secret":
		for _, entry := range object.at("data").children() {
			text, _ := base64.StdEncoding.DecodeString(entry.text()) // The API server takes nothing else.
			in.searchText(entry, string(text))
		}
		in.search(object.at("stringData"), object, loose)
	default:
		// The metadata is left out, because kubectl keeps a second copy of the object in an annotation.
		for _, key := range []string{"items", "objects", "data", "spec"} {
			in.search(object.at(key), object, loose)
		}
	}
}

var looksLikeConfig = regexp.MustCompile(
	`(?:static|dynamic)(?:_r|R)esources"?\s*:|@type['"]\s*:\s*\S*envoy\.config\.(?:listener|cluster|route)\.`)

// searchText reads a string that holds a document of its own, such as a file in a ConfigMap.
func (in *input) searchText(n node, text string) {
	if n.source.depth == maxNesting || !looksLikeConfig.MatchString(text) {
		return
	}
	inner := *n.source
	inner.depth++
	inner.within = joinParts(", ", n.source.within, describe(n.path.String(), n.owner))
	inner.holder = n.source.file + n.source.within + n.owner.Name
	if err := in.read([]byte(text), inner); err != nil {
		in.unreadable = append(in.unreadable, unreadable{n, err})
	}
}

// whyNothing explains an input in which there is nothing to check.
func (in *input) whyNothing() error {
	if len(in.unreadable) > 0 {
		first := in.unreadable[0]
		return fmt.Errorf("%s: %w", describe(first.at.path.String(), first.at.owner), first.cause)
	}
	for _, c := range in.configs {
		if link := linkedPath(c.lds); link != "" {
			return fmt.Errorf("this bootstrap gets its listeners from %q: name that file too", link)
		}
		if c.lds.present() {
			return errors.New("this bootstrap gets its listeners from xDS: " + useDump + " instead")
		}
	}
	isEnvoys := func(c *config) bool { return c.isBootstrap || c.isDump || c.hasListeners }
	switch {
	case in.hint != "":
		return errors.New("these resources are for a control plane, which makes Envoy's configuration: " + in.hint)
	case slices.ContainsFunc(in.configs, isEnvoys):
		return errors.New("no listener has an HTTP connection manager, so ssetap has nowhere to go")
	case len(in.kinds) > 0:
		return fmt.Errorf("no Kubernetes object here holds an Envoy configuration; the first is a %.40q", in.kinds[0])
	}
	return errors.New("found no Envoy bootstrap (static_resources), config dump (configs) or xDS resource")
}
