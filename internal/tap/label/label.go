// Package label describes the labels that an operator adds with --label.
package label

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Max is how many labels an operator may add.
const Max = 16

// Source is where a label's value comes from.
type Source string

// The sources.
const (
	Request   Source = "request"
	Response  Source = "response"
	Attribute Source = "attribute"
)

// Label takes its value from the header or Envoy attribute named Key.
type Label struct {
	Name   string
	Source Source
	Key    string
}

// reserved holds ssetap's own label names, and those to which Prometheus gives a meaning.
var reserved = []string{
	"route", "model", "dialect", "outcome", "cause", "type", "reason", "kind", "limit", "le", "quantile",
}

var (
	validName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)
	secret    = regexp.MustCompile(`authorization|cookie|secret|password|credential|signature|apikey|(^|[-_.])(auth|token|jwt|key)$|^request\.(query|headers)$`)
)

// IsCredential tells that a header with this lower-case name usually holds a secret.
func IsCredential(header string) bool { return secret.MatchString(header) }

// Parse reads specifications of the form NAME=SOURCE:KEY.
func Parse(specs []string) ([]Label, error) {
	if len(specs) > Max {
		return nil, fmt.Errorf("--label: %d labels are more than the %d allowed", len(specs), Max)
	}
	var labels []Label
	for _, spec := range specs {
		name, rest, _ := strings.Cut(spec, "=")
		source, key, _ := strings.Cut(rest, ":")
		l := Label{name, Source(source), key}
		if l.Source != Attribute {
			l.Key = strings.ToLower(key)
		}
		var problem string
		switch {
		case key == "" || !slices.Contains([]Source{Request, Response, Attribute}, l.Source):
			problem = "write NAME=request:HEADER, NAME=response:HEADER or NAME=attribute:ATTRIBUTE"
		case !validName.MatchString(name) || strings.HasPrefix(name, "__"):
			problem = "a name has letters, digits and underscores, and starts with neither a digit nor two underscores"
		case slices.Contains(reserved, name):
			problem = "the name " + name + " is reserved; choose another"
		case slices.ContainsFunc(labels, func(other Label) bool { return other.Name == name }):
			problem = "the name " + name + " is given twice"
		case IsCredential(l.Key):
			problem = l.Key + " may hold a credential, and those never reach telemetry"
		default:
			labels = append(labels, l)
			continue
		}
		return nil, fmt.Errorf("--label %q: %s", spec, problem)
	}
	return labels, nil
}

// Names returns the labels' names in order.
func Names(labels []Label) []string {
	names := make([]string, len(labels))
	for i, l := range labels {
		names[i] = l.Name
	}
	return names
}
