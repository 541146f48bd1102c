package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/summary/stored"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxGroups limits the groups. Two periods for each must fit the index in a sighting.
	maxGroups = 10_000
	// overflow is every value in the key of the group that takes the requests past that limit.
	overflow = "__overflow__"
)

// The places of the two periods. Without a split, all requests are after it.
const (
	before = iota
	after
)

// period sums up the requests of a group, or all of them, on one side of the split.
type period struct {
	summary.Tally
	sides Sides
	// retried counts the requests that took more than one attempt.
	retried int
}

func (p *period) add(r *record.Record) {
	p.Add(r)
	if r.Attempts > 1 {
		p.retried++
	}
}

func (p *period) addSides(client, backend sighting) {
	p.sides.add(client, backend)
	if seconds, known := delay(client, backend); known {
		p.Times[summary.GatewayDelay].Add(seconds)
	}
}

func (p *period) merge(other *period) {
	p.Merge(&other.Tally)
	p.sides.merge(other.sides)
	p.retried += other.retried
}

// group is the requests that have the same values for the names in Options.By.
type group struct {
	values []string
	// firstPeriod is the index of its period before the split. The one after is next.
	firstPeriod int
	// inTotal is false for the backend's side where the total has the same requests from the client's.
	inTotal bool
	// last is the latest start of its requests.
	last time.Time
}

// fold takes records one at a time.
type fold struct {
	Options
	columns    []summary.Field
	conditions []func(*record.Record) bool
	names      nameCheck
	// unmatched are the objectives that have applied to no request yet.
	unmatched record.Objectives
	// showsBackend reports that the backend's records count as requests, and byReplica that groups stand for replicas.
	showsBackend, byReplica bool

	groups  map[string]*group
	periods []*period
	// total has the requests as their users felt them, whichever replica was to blame.
	total [2]period
	// key is reused for each record, so that finding its group does not allocate.
	key               []byte
	clients, backends ledger
	timeline          *timeline
	first, last       time.Time
	overflowed        bool
}

// Summarize reads the sources and sums them up.
func Summarize(ctx context.Context, sources []stored.Source, o Options) (*Report, error) {
	f := newFold(o)
	wanted := func(r *record.Record) bool {
		f.names.add(r)
		return o.covers(r, joinWindow)
	}
	input, err := stored.Read(ctx, sources, wanted, f.add)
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
	f := &fold{
		Options:      o,
		names:        newNameCheck(slices.AppendSeq(slices.Clone(o.By), maps.Keys(o.Where))),
		unmatched:    slices.Clone(o.Objectives),
		showsBackend: o.uses("side"),
		byReplica:    o.uses("upstream"),
		groups:       map[string]*group{},
	}
	for _, name := range o.By {
		f.columns = append(f.columns, summary.FieldNamed(name))
	}
	for name, values := range o.Where {
		f.conditions = append(f.conditions, condition(name, values))
	}
	if o.Plots {
		f.timeline = newTimeline()
	}
	return f
}

func (f *fold) add(r *record.Record) {
	f.judge(r)
	f.unmatched = slices.DeleteFunc(f.unmatched, func(o record.Objective) bool { return o.Matches(r) })
	if r.Side == record.Backend && r.RequestID != "" {
		f.backends.add(sight(r))
	}
	if r.Side == record.Backend && !f.showsBackend {
		return
	}
	if f.byReplica {
		for _, attempt := range r.FailedAttempts {
			f.addAttempt(summary.Attempt(r, attempt))
		}
	}
	if f.chooses(r) {
		f.addRequest(r)
	}
}

func (f *fold) addRequest(r *record.Record) {
	g, when := f.groupOf(r), f.periodOf(r)
	inGroup := r
	if f.byReplica {
		inGroup = summary.LastAttempt(r, f.Objectives)
	}
	f.periods[g.firstPeriod+when].add(inGroup)
	if g.inTotal {
		f.total[when].add(r)
	}
	if r.Side != record.Backend && r.RequestID != "" {
		s := sight(r)
		s.period = uint16(g.firstPeriod + when)
		f.clients.add(s)
	}
	if s := f.addToTime(inGroup, g); s != nil && g.inTotal {
		s.Add(r)
	}
}

func (f *fold) addAttempt(attempt *record.Record) {
	if f.chooses(attempt) {
		g := f.groupOf(attempt)
		f.periods[g.firstPeriod+f.periodOf(attempt)].AddAttempt(attempt)
		f.addToTime(attempt, g)
	}
}

func (f *fold) periodOf(r *record.Record) int {
	if r.StartedAt.Before(f.SplitAt) {
		return before
	}
	return after
}

// addToTime returns the slot of the timeline in which a request began, or nil if it is not plotted.
func (f *fold) addToTime(r *record.Record, g *group) *slot {
	if r.StartedAt.IsZero() {
		return nil
	}
	if f.first.IsZero() || r.StartedAt.Before(f.first) {
		f.first = r.StartedAt
	}
	if r.StartedAt.After(f.last) {
		f.last = r.StartedAt
	}
	if r.StartedAt.After(g.last) {
		g.last = r.StartedAt
	}
	if f.timeline == nil || r.NotModel {
		return nil
	}
	s := f.timeline.slotFor(r.StartedAt)
	s.addToGroup(g, r.State)
	return s
}

func (f *fold) chooses(r *record.Record) bool {
	for _, holds := range f.conditions {
		if !holds(r) {
			return false
		}
	}
	return f.covers(r, 0)
}

func (f *fold) groupOf(r *record.Record) *group {
	// No value holds the byte 0xff, since it is not UTF-8.
	f.key = f.key[:0]
	if r.Side == record.Backend {
		f.key = append(f.key, r.Side...)
	}
	sideLength := len(f.key)
	for _, read := range f.columns {
		f.key = append(append(f.key, 0xff), read(r)...)
	}
	isFull := len(f.groups) >= maxGroups
	if f.groups[string(f.key)] == nil && isFull {
		f.overflowed = true
		f.key = f.key[:sideLength]
	}
	if g := f.groups[string(f.key)]; g != nil {
		return g
	}
	onlyBackend := f.Where["side"] != nil && !slices.Contains(f.Where["side"], "client")
	g := &group{firstPeriod: len(f.periods), inTotal: r.Side != record.Backend || onlyBackend}
	for _, read := range f.columns {
		value := overflow
		if !isFull {
			value = read(r)
		}
		g.values = append(g.values, value)
	}
	f.groups[string(f.key)] = g
	f.periods = append(f.periods, &period{}, &period{})
	return g
}

// noteDoubts tells of what may have made the figures other than the user expects.
func (f *fold) noteDoubts(input *stored.Input) {
	for _, objective := range f.unmatched {
		input.Note("No request matches --slo %s.", objective)
	}
	if f.overflowed {
		input.Note("There are more than %s. The later ones are summed up as %s.",
			summary.Counted(maxGroups, "group"), overflow)
	}
	if f.backends.count > 0 && len(f.groups) == 0 && !f.showsBackend {
		input.Note("Records of the backend's side count as requests only with --by side or --where side=backend.")
	}
}

// join pairs the two sides, and notes what was left out or counted twice.
func (f *fold) join(input *stored.Input) {
	if repeats := f.clients.sort(); repeats > 0 {
		input.Note("Counted %s again that had the id and start of another. Do the files overlap?",
			summary.Counted(repeats, "record"))
	}
	if f.backends.count == 0 {
		return
	}
	if max(f.clients.count, f.backends.count) > maxSightings {
		input.Note("The two sides are joined only for the first %s. Narrow the time with --since and --until.",
			summary.Counted(maxSightings, "request"))
	}
	f.backends.sort()
	joinSides(&f.clients, &f.backends, func(client, backend sighting) {
		f.periods[client.period].addSides(client, backend)
		f.total[client.period%2].addSides(client, backend)
	})
}
