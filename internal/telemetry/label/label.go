// Package label describes what an operator adds to a request's telemetry with --label and --field.
package label

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Max is how many labels an operator may add, and also how many fields.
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

// reserved holds the names of ssetap's own labels, and those to which Prometheus gives a meaning. The name upstream is
// free, since the one metric that has it takes no label of the operator's.
var reserved = []string{
	"route", "model", "dialect", "outcome", "cause", "type", "reason", "kind", "limit", "le", "quantile",
	"request_model", "state", "traffic", "transport", "code", "source", "result", "input", "finish",
}

var validName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

// Parse reads the values of --label, which have the form NAME=SOURCE:KEY.
func Parse(specs []string) ([]Label, error) { return parseAll("--label", specs, CheckName) }

// ParseFields reads the values of --field. They have the same form, and no name is reserved.
func ParseFields(specs []string) ([]Label, error) { return parseAll("--field", specs, checkFieldName) }

func parseAll(flag string, specs []string, checkName func(string, []string) error) ([]Label, error) {
	if len(specs) > Max {
		return nil, fmt.Errorf("%s: %d are more than the %d allowed", flag, len(specs), Max)
	}
	var labels []Label
	for _, spec := range specs {
		l, err := parse(spec)
		if err == nil {
			err = checkName(l.Name, Names(labels))
		}
		if err != nil {
			return nil, fmt.Errorf("%s %q: %w", flag, spec, err)
		}
		labels = append(labels, l)
	}
	return labels, nil
}

func parse(spec string) (Label, error) {
	name, rest, _ := strings.Cut(spec, "=")
	source, key, _ := strings.Cut(rest, ":")
	l := Label{name, Source(source), strings.TrimSpace(key)}
	if l.Key == "" || !slices.Contains([]Source{Request, Response, Attribute}, l.Source) {
		return l, errors.New("write NAME=request:HEADER, NAME=response:HEADER or NAME=attribute:ATTRIBUTE")
	}
	mayLeak := attributeMayLeak
	if l.Source != Attribute {
		l.Key = strings.ToLower(l.Key)
		mayLeak = IsCredential
	}
	if mayLeak(l.Key) {
		return l, fmt.Errorf("%s may hold a credential, and those never reach telemetry", l.Key)
	}
	return l, nil
}

// CheckName tells why a metric's label cannot have this name, beside the operator's other labels.
func CheckName(name string, others []string) error {
	if slices.Contains(reserved, name) {
		return fmt.Errorf("the name %s is reserved; choose another", name)
	}
	return checkFieldName(name, others)
}

func checkFieldName(name string, others []string) error {
	switch {
	case !validName.MatchString(name) || strings.HasPrefix(name, "__"):
		return errors.New(
			"a name has letters, digits and underscores, and starts with neither a digit nor two underscores")
	case slices.Contains(others, name):
		return fmt.Errorf("the name %s is given twice", name)
	}
	return nil
}

// IsTargetLabel reports whether Prometheus itself puts a label of this name on everything that it scrapes.
func IsTargetLabel(name string) bool { return name == "job" || name == "instance" }

// Names returns the labels' names in order.
func Names(labels []Label) []string {
	names := make([]string, len(labels))
	for i, l := range labels {
		names[i] = l.Name
	}
	return names
}
