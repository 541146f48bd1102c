package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// modelPrefix begins an objective that names models, and not a route.
const modelPrefix = "model="

// Objective is one limit on a time. With neither a Route nor a Model, it is for every request.
type Objective struct {
	Route string
	// Model is a pattern in which * stands for any text.
	Model string
	// Name is LimitFirstOutput, LimitGap, LimitTimePerOutputToken or LimitDuration.
	Name Verdict
	Max  time.Duration
}

// String writes the objective as ParseObjectives reads it.
func (o Objective) String() string {
	limit := fmt.Sprintf("%s=%s", o.Name, o.Max)
	switch {
	case o.Model != "":
		return modelPrefix + o.Model + ":" + limit
	case o.Route != "":
		return o.Route + ":" + limit
	}
	return limit
}

// Matches reports whether the objective is for this request. A model is the one that was asked for, or without one the
// one that answered.
func (o Objective) Matches(r *Record) bool {
	if o.Model == "" {
		return o.Route == "" || o.Route == r.Route
	}
	model := cmp.Or(r.RequestModel, r.Model)
	return model != "" && matchesPattern(model, o.Model)
}

// matchesPattern is not path.Match, whose * stops at a slash, which the names of models have.
func matchesPattern(name, pattern string) bool {
	start, pattern, wild := strings.Cut(pattern, "*")
	rest, begins := strings.CutPrefix(name, start)
	if !wild || !begins {
		return begins && rest == ""
	}
	for {
		part, after, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(rest, part)
		}
		at := strings.Index(rest, part)
		if at < 0 {
			return false
		}
		rest, pattern = rest[at+len(part):], after
	}
}

// Objectives are in the order in which they were given.
type Objectives []Objective

// Max returns a request's limit of this name, or 0. That of the first model that matches outranks its route's, which
// outranks the one for every request.
func (objectives Objectives) Max(r *Record, name Verdict) time.Duration {
	var ofRoute, general time.Duration
	for _, o := range objectives {
		switch {
		case o.Name != name || !o.Matches(r):
		case o.Model != "":
			return o.Max
		case o.Route != "":
			ofRoute = o.Max
		default:
			general = o.Max
		}
	}
	return cmp.Or(ofRoute, general)
}

// ParseObjectives reads what `ssetap serve --slo` takes: LIMIT=TIME, ROUTE:LIMIT=TIME or model=PATTERN:LIMIT=TIME.
func ParseObjectives(specs ...string) (Objectives, error) {
	var objectives Objectives
	for _, spec := range specs {
		o, err := parseObjective(strings.TrimSpace(spec))
		if err != nil {
			return nil, fmt.Errorf("--slo %q: %w", spec, err)
		}
		repeated := slices.ContainsFunc(objectives, func(other Objective) bool {
			return other.Route == o.Route && other.Model == o.Model && other.Name == o.Name
		})
		if repeated {
			return nil, fmt.Errorf("--slo %q: that limit is given twice", spec)
		}
		objectives = append(objectives, o)
	}
	return objectives, nil
}

// parseObjective cuts from the right, because the name of a route or a model may hold colons and equals signs.
func parseObjective(spec string) (Objective, error) {
	equals := strings.LastIndex(spec, "=")
	if equals < 0 {
		return Objective{}, errors.New("write it as [ROUTE:]LIMIT=DURATION or model=PATTERN:LIMIT=DURATION, " +
			"such as first_output=2s")
	}
	colon := strings.LastIndex(spec[:equals], ":")
	scope := spec[:max(colon, 0)]
	if colon == 0 || scope == modelPrefix {
		return Objective{}, fmt.Errorf("name a route or a model before the colon, or write %s", spec[colon+1:])
	}
	o := Objective{Route: scope, Name: spec[colon+1 : equals]}
	if pattern, namesModel := strings.CutPrefix(scope, modelPrefix); namesModel {
		o.Route, o.Model = "", pattern
	}
	if !isLimit(o.Name) {
		return Objective{}, fmt.Errorf("there is no limit %q: the limits are %s, %s, %s and %s",
			o.Name, LimitFirstOutput, LimitGap, LimitTimePerOutputToken, LimitDuration)
	}
	var err error
	o.Max, err = time.ParseDuration(spec[equals+1:])
	if err != nil || o.Max <= 0 {
		return Objective{}, fmt.Errorf("%q is not a positive duration, such as 500ms or 2s", spec[equals+1:])
	}
	return o, nil
}

func isLimit(name Verdict) bool {
	for _, check := range checks {
		if check.name == name {
			return true
		}
	}
	return false
}
