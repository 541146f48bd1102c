package envoycheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// source is a document: a file, one of several in a file, or a string in another document.
type source struct {
	file   string
	within string // Where in the file it is, if it is not the whole of it.
	holder string // Documents in the same ConfigMap have the same holder.
	depth  int    // How many documents it is nested in.
}

// path leads from the root of a document to a node. The root's is nil.
type path struct {
	parent *path
	step   any // A key as a string, or an index as an int.
}

func (p *path) steps() []any {
	var steps []any
	for ; p != nil; p = p.parent {
		steps = append(steps, p.step)
	}
	slices.Reverse(steps)
	return steps
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// String writes the path as jq and yq do.
func (p *path) String() string {
	var text strings.Builder
	for _, step := range p.steps() {
		key, isKey := step.(string)
		switch {
		case !isKey:
			fmt.Fprintf(&text, "[%d]", step)
		case identifier.MatchString(key):
			text.WriteString("." + key)
		default:
			fmt.Fprintf(&text, "[%q]", key)
		}
	}
	return "." + strings.TrimPrefix(text.String(), ".")
}

// Resource is a listener, route, cluster or other named thing. A route with no name goes by the path that it matches.
type Resource struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// describe writes a path with the resource that it lies in.
func describe(path string, owner Resource) string {
	if owner.Name == "" {
		return path
	}
	return fmt.Sprintf("%s  (%s %q)", path, owner.Kind, owner.Name)
}

// joinParts joins the parts that are not empty.
func joinParts(separator string, parts ...string) string {
	isEmpty := func(part string) bool { return part == "" }
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), isEmpty), separator)
}

// namePattern compiles a name in which * stands for any text, slashes included.
func namePattern(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd"))
	return regexp.MustCompile("^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$")
}
