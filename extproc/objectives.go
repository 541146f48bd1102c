package extproc

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ssetap/ssetap/sse/record"
)

const (
	// An objective that none of the first trialRequests of a model has matched is probably misspelt.
	trialRequests = 1000
	maxNamesSeen  = 20
)

// unusedObjectives follows which objectives the first requests match.
type unusedObjectives struct {
	mu             sync.Mutex
	requests       int
	matched        map[record.Objective]bool
	routes, models []string
}

// checkObjectives takes a request, and after enough of them tells of each objective that has matched none.
func (a *advice) checkObjectives(r *record.Record) {
	u, objectives := &a.objectives, a.config.Objectives
	if len(objectives) == 0 || r.NotModel || r.Side == record.Backend {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.requests == trialRequests {
		return
	}
	if u.matched == nil {
		u.matched = map[record.Objective]bool{}
	}
	u.requests++
	u.routes, u.models = withName(u.routes, r.Route), withName(u.models, cmp.Or(r.RequestModel, r.Model))
	for _, o := range objectives {
		u.matched[o] = u.matched[o] || o.Matches(r)
		if u.requests == trialRequests && !u.matched[o] {
			a.config.Log.Warn("an objective has matched none of the first 1,000 requests",
				"slo", o.String(), "routes_seen", u.routes, "models_seen", u.models)
		}
	}
}

func withName(names []string, name string) []string {
	if name == "" || len(names) == maxNamesSeen || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
