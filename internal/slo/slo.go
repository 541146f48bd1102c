// Package slo reads service level objectives, and judges a request's record by them.
//
// The tap, `ssetap report`, the live page and the soak all judge through it, so they agree on what a failure is.
package slo

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Result is the verdict on one request.
type Result string

// The results. A request that missed a limit has that limit's name as its result.
const (
	NotJudged          Result = ""
	Failed             Result = "failed"
	Damaged            Result = "damaged"
	FirstOutput        Result = "first_output"
	Gap                Result = "gap"
	TimePerOutputToken Result = "time_per_output_token"
	Duration           Result = "duration"
	Met                Result = "met"
)

// Results returns every Result that a judged request can have, in the order in which they are tried.
func Results() []Result {
	return []Result{Failed, Damaged, FirstOutput, Gap, TimePerOutputToken, Duration, Met}
}

// Limit is one value of --slo.
type Limit struct {
	// Route is empty for a limit on every route.
	Route string
	Name  Result
	Max   time.Duration
}

// String writes the limit as Parse reads it.
func (l Limit) String() string {
	if l.Route == "" {
		return fmt.Sprintf("%s=%s", l.Name, l.Max)
	}
	return fmt.Sprintf("%s:%s=%s", l.Route, l.Name, l.Max)
}

// Objectives are limits in the order in which they were given. With none, Judge still tells failed and damaged
// requests from the rest.
type Objectives []Limit

// Parse reads values of the form [ROUTE:]LIMIT=DURATION.
func Parse(values []string) (Objectives, error) {
	var objectives Objectives
	for _, value := range values {
		limit, err := parseLimit(strings.TrimSpace(value))
		if err != nil {
			return nil, fmt.Errorf("--slo %q: %w", value, err)
		}
		repeated := slices.ContainsFunc(objectives, func(l Limit) bool {
			return l.Route == limit.Route && l.Name == limit.Name
		})
		if repeated {
			return nil, fmt.Errorf("--slo %q: that limit is given twice", value)
		}
		objectives = append(objectives, limit)
	}
	return objectives, nil
}

// parseLimit cuts from the right, because a route's name may itself hold colons and equals signs.
func parseLimit(value string) (Limit, error) {
	equals := strings.LastIndex(value, "=")
	if equals < 0 {
		return Limit{}, fmt.Errorf("write it as [ROUTE:]LIMIT=DURATION, such as %s=2s", FirstOutput)
	}
	colon := strings.LastIndex(value[:equals], ":")
	if colon == 0 {
		return Limit{}, fmt.Errorf("name a route before the colon, or write %s", value[1:])
	}
	limit := Limit{Route: value[:max(colon, 0)], Name: Result(value[colon+1 : equals])}
	known := slices.ContainsFunc(checks, func(c check) bool { return c.name == limit.Name })
	if !known {
		return Limit{}, fmt.Errorf("there is no limit %q: the limits are %s, %s, %s and %s",
			limit.Name, FirstOutput, Gap, TimePerOutputToken, Duration)
	}
	var err error
	limit.Max, err = time.ParseDuration(value[equals+1:])
	if err != nil || limit.Max <= 0 {
		return Limit{}, fmt.Errorf("%q is not a positive duration, such as 500ms or 2s", value[equals+1:])
	}
	return limit, nil
}

// Max returns the limit of this name on a route: the route's own, or else the one for every route, or else 0.
func (o Objectives) Max(route string, name Result) time.Duration {
	var general time.Duration
	for _, limit := range o {
		switch {
		case limit.Name != name:
		case limit.Route == route:
			return limit.Max
		case limit.Route == "":
			general = limit.Max
		}
	}
	return general
}
