package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxGroups limits the groups. Two tallies for each must fit the index in a sighting.
	maxGroups = 10_000
	// overflow is every value in the key of the group that takes the requests past that limit.
	overflow = "__overflow__"
)

// The periods of a group. Without a split, all requests are after it.
const (
	before = iota
	after
)

// group is the requests that have the same values for the names in Options.By.
type group struct {
	values []string
	// firstTally is the index of its tally for the period before the split. The one for after is next.
	firstTally int
	// isBackend reports that it holds the backend's side, whose requests the total has from the client's.
	isBackend bool
}

// fold takes records one at a time.
type fold struct {
	Options
	columns []reader
	filters map[string]reader
	names   nameCheck
	// unseenRoutes are those that an objective names and that no request has had yet.
	unseenRoutes map[string]bool
	// showsBackend reports that the options ask for the backend's records as requests of their own.
	showsBackend bool

	groups  map[string]*group
	tallies []*tally
	// key is reused for each record, so that finding its group does not allocate.
	key               []byte
	clients, backends ledger
	timeline          *timeline
	first, last       time.Time
	// storedVerdicts reports that the tap judged some request by objectives.
	storedVerdicts bool
	overflowed     bool
	// unexplained counts the chosen requests that were cut for a cause that no file tells.
	unexplained int
}

// Summarize reads the sources and sums them up.
func Summarize(ctx context.Context, sources []Source, o Options) (*Report, error) {
	f := newFold(o)
	wanted := func(r *record.Record) bool {
		f.names.add(r)
		return o.covers(r, joinWindow)
	}
	input, err := read(ctx, sources, wanted, f.add)
	if err == nil && input.Records > 0 {
		err = f.names.err()
	}
	if err != nil {
		return nil, err
	}
	f.join(&input)
	f.noteDoubts(&input)
	// The ledgers are the largest tables, and their room serves for the figures.
	f.clients, f.backends = ledger{}, ledger{}
	return f.report(input), nil
}

func newFold(o Options) *fold {
	names := slices.AppendSeq(slices.Clone(o.By), maps.Keys(o.Where))
	f := &fold{
		Options:      o,
		filters:      map[string]reader{},
		names:        newNameCheck(names),
		unseenRoutes: map[string]bool{},
		showsBackend: slices.Contains(names, "side"),
		groups:       map[string]*group{},
	}
	for _, name := range o.By {
		f.columns = append(f.columns, column(name))
	}
	for name := range o.Where {
		f.filters[name] = column(name)
	}
	for _, limit := range o.Objectives {
		if limit.Route != "" {
			f.unseenRoutes[limit.Route] = true
		}
	}
	if o.Plots {
		f.timeline = newTimeline()
	}
	return f
}

func (f *fold) add(stored *record.Record) {
	isBackend := stored.Side == record.Backend
	if isBackend && stored.RequestID != "" {
		f.backends.add(sight(stored))
	}
	f.storedVerdicts = f.storedVerdicts || stored.SLO != ""
	r := triage.Assess(stored, f.Objectives)
	delete(f.unseenRoutes, r.Route)
	if isBackend && !f.showsBackend || !f.chooses(r) {
		return
	}
	g := f.groupOf(r)
	index := g.firstTally + after
	if r.StartedAt.Before(f.SplitAt) {
		index = g.firstTally + before
	}
	f.tallies[index].add(r)
	if r.IsUnexplained() {
		f.unexplained++
	}
	if !isBackend && r.RequestID != "" {
		s := sight(stored)
		s.tally = uint16(index)
		f.clients.add(s)
	}
	if !r.StartedAt.IsZero() {
		f.addToTime(r, g)
	}
}

func (f *fold) addToTime(r triage.Request, g *group) {
	if f.first.IsZero() || r.StartedAt.Before(f.first) {
		f.first = r.StartedAt
	}
	if r.StartedAt.After(f.last) {
		f.last = r.StartedAt
	}
	if f.timeline != nil {
		f.timeline.add(r, g, f.inTotal(g))
	}
}

// inTotal reports whether a group counts in the total, which must not have a request once for each side.
func (f *fold) inTotal(g *group) bool { return !g.isBackend || f.Where["side"] != "" }

func (f *fold) chooses(r triage.Request) bool {
	for name, read := range f.filters {
		if read(r) != f.Where[name] {
			return false
		}
	}
	return f.covers(r.Record, 0)
}

func (f *fold) groupOf(r triage.Request) *group {
	// No value holds the byte 0xff, since it is not UTF-8.
	f.key = append(f.key[:0], r.Side...)
	for _, read := range f.columns {
		f.key = append(append(f.key, 0xff), read(r)...)
	}
	isFull := len(f.groups) >= maxGroups
	g := f.groups[string(f.key)]
	if g == nil && isFull {
		f.overflowed = true
		f.key = f.key[:len(r.Side)]
		g = f.groups[string(f.key)]
	}
	if g != nil {
		return g
	}
	g = &group{firstTally: len(f.tallies), isBackend: r.Side == record.Backend}
	for _, read := range f.columns {
		value := overflow
		if !isFull {
			value = read(r)
		}
		g.values = append(g.values, value)
	}
	f.groups[string(f.key)] = g
	f.tallies = append(f.tallies, &tally{}, &tally{})
	return g
}

// noteDoubts tells of what may have made verdicts wrong.
func (f *fold) noteDoubts(input *Input) {
	for _, route := range slices.Sorted(maps.Keys(f.unseenRoutes)) {
		input.note("No request has the route %q, which --slo names.", route)
	}
	if f.unexplained > 0 {
		input.note("Counted %s of unknown cause as failed, though a client may only have left. "+
			"Give every tap's file, and have Envoy send its access log.", counted(f.unexplained, "cut"))
	}
}

// join pairs the two sides, and notes what was left out or counted twice.
func (f *fold) join(input *Input) {
	if repeats := f.clients.sort(); repeats > 0 {
		input.note("Counted %s again that had the id and start of another. Do the files overlap?",
			counted(repeats, "record"))
	}
	if f.overflowed {
		input.note("There are more than %s. The later ones are summed up as %s.", counted(maxGroups, "group"), overflow)
	}
	if f.backends.count == 0 {
		return
	}
	if len(f.groups) == 0 && !f.showsBackend {
		input.note("Records of the backend's side count as requests only with --by side or --where side=backend.")
	}
	if max(f.clients.count, f.backends.count) > maxSightings {
		input.note("The two sides are joined only for the first %s. Narrow the time with --since and --until.",
			counted(maxSightings, "request"))
	}
	f.backends.sort()
	joinSides(&f.clients, &f.backends, f.tallies)
}
