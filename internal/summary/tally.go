package summary

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxEndings limits the kinds of trouble that a Tally tells apart, since an error's type comes from the wire.
	maxEndings   = 64
	otherEndings = "other kinds"
	// maxExamples limits the requests in trouble whose ids a Tally remembers.
	maxExamples = 3
)

// Doubtful is the share of unknown outcomes above which it is said beside any other share.
const Doubtful = 0.01

// Tally sums up requests to models. The zero value is empty.
type Tally struct {
	// Other sums up the requests that were not to a model, so that no share mixes the two. It is nil without any.
	Other *Tally

	States   map[record.State]int
	Verdicts map[record.Verdict]int
	Times    [Measures]Distribution
	Sums
	// Hanging counts open requests that are in trouble already.
	Hanging int
	// FailedAttempts counts the attempts that another one followed. They are not requests.
	FailedAttempts int

	// excluded counts the unknown outcomes that the operator asked for.
	excluded int
	endings  map[string]Trouble
	examples []example
}

// Sums are totals over requests.
type Sums struct {
	InputTokens   int64 `json:"input_tokens"`
	OutputTokens  int64 `json:"output_tokens"`
	Buffered      int   `json:"buffered"`
	Bursts        int   `json:"bursts"`
	RouterReplies int   `json:"router_replies"`
	// Turns counts the answers within sockets.
	Turns int `json:"turns"`
}

// Trouble is one kind of it, as Ending names it.
type Trouble struct {
	Name  string `json:"ending"`
	Count int    `json:"count"`
	// Latest is the id of the last such request that has one.
	Latest   string `json:"latest_request_id,omitempty"`
	latestAt time.Time
}

// example is a request to look up.
type example struct {
	id string
	at time.Time
}

// compare puts the later one first, and one without an id last.
func (e example) compare(other example) int {
	if e.id == "" || other.id == "" {
		return cmp.Compare(other.id, e.id)
	}
	return cmp.Or(other.at.Compare(e.at), cmp.Compare(other.id, e.id))
}

// of returns the tally for a request's kind of traffic.
func (t *Tally) of(r *record.Record) *Tally {
	if !r.NotModel {
		return t
	}
	if t.Other == nil {
		t.Other = &Tally{}
	}
	return t.Other
}

// Add counts a request by the State that it has. It does not keep the record.
func (t *Tally) Add(r *record.Record) {
	t = t.of(r)
	count(&t.States, r.State, 1)
	if r.Skipped == record.Excluded && r.State == record.Unknown {
		t.excluded++
	}
	if verdict := Verdict(r); verdict != "" {
		count(&t.Verdicts, verdict, 1)
	}
	EachTime(r, t.addTime)
	t.Sums.add(r)
	if r.State.IsTrouble() {
		t.addTrouble(Ending(r), r)
	}
}

// AddAttempt charges a replica with what Attempt returned.
func (t *Tally) AddAttempt(attempt *record.Record) {
	t = t.of(attempt)
	t.FailedAttempts++
	EachTime(attempt, t.addTime)
	t.addTrouble("retried after "+Ending(attempt), attempt)
}

// AddHanging counts an open request that has been silent for too long. The measure is HangingWait or LongestGap.
func (t *Tally) AddHanging(r *record.Record, m Measure, silence float64) {
	t = t.of(r)
	t.Hanging++
	t.addTime(m, silence)
	name := "still stalled"
	if m == HangingWait {
		name = "still waiting"
	}
	t.addTrouble(name, r)
}

func count[K comparable](counts *map[K]int, key K, n int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key] += n
}

func (t *Tally) addTime(m Measure, seconds float64) { t.Times[m].Add(seconds) }

func (t *Tally) addTrouble(name string, r *record.Record) {
	t.addEnding(Trouble{Name: name, Count: 1, Latest: r.RequestID, latestAt: r.StartedAt})
	t.addExample(example{r.RequestID, r.StartedAt})
}

func (t *Tally) addEnding(more Trouble) {
	if t.endings == nil {
		t.endings = map[string]Trouble{}
	}
	if t.endings[more.Name].Count == 0 && len(t.endings) >= maxEndings {
		more.Name = otherEndings
	}
	known := t.endings[more.Name]
	if (example{known.Latest, known.latestAt}).compare(example{more.Latest, more.latestAt}) < 0 {
		more.Latest, more.latestAt = known.Latest, known.latestAt
	}
	more.Count += known.Count
	t.endings[more.Name] = more
}

// addExample keeps an id once, although a socket's turns share it.
func (t *Tally) addExample(e example) {
	switch same := slices.IndexFunc(t.examples, func(known example) bool { return known.id == e.id }); {
	case e.id == "":
		return
	case same < 0:
		t.examples = append(t.examples, e)
	case e.at.After(t.examples[same].at):
		t.examples[same] = e
	}
	slices.SortFunc(t.examples, example.compare)
	t.examples = t.examples[:min(len(t.examples), maxExamples)]
}

// Merge adds everything in other, which may be nil.
func (t *Tally) Merge(other *Tally) {
	if other == nil {
		return
	}
	if other.Other != nil {
		t.Other = cmp.Or(t.Other, &Tally{})
		t.Other.Merge(other.Other)
	}
	for state, n := range other.States {
		count(&t.States, state, n)
	}
	for verdict, n := range other.Verdicts {
		count(&t.Verdicts, verdict, n)
	}
	for m := range t.Times {
		t.Times[m].Merge(&other.Times[m])
	}
	t.Sums.merge(other.Sums)
	t.Hanging += other.Hanging
	t.FailedAttempts += other.FailedAttempts
	t.excluded += other.excluded
	for _, ending := range other.endings {
		t.addEnding(ending)
	}
	for _, e := range other.examples {
		t.addExample(e)
	}
}

// Requests returns how many have ended. A nil Tally has none.
func (t *Tally) Requests() (n int) {
	if t == nil {
		return 0
	}
	for _, inState := range t.States {
		n += inState
	}
	return n
}

// Trouble returns the requests in trouble, over those and the ones that were ok or left. What hangs counts.
func (t *Tally) Trouble() Share {
	share := Share{t.Hanging, t.Hanging}
	for state, n := range t.States {
		if state.IsTrouble() {
			share.Part += n
		}
		if state.IsRated() {
			share.Whole += n
		}
	}
	return share
}

// Faults is Trouble and the failed attempts, by which replicas are compared.
func (t *Tally) Faults() Share { return t.Trouble().Plus(Share{t.FailedAttempts, t.FailedAttempts}) }

// Unknown returns the requests whose outcome is unknown, over all. Those that the operator excluded are in neither.
func (t *Tally) Unknown() Share {
	return Share{t.States[record.Unknown] - t.excluded, t.Requests() + t.Hanging - t.excluded}
}

// IsDoubtful reports that so many outcomes are unknown that this must be said beside any share.
func (t *Tally) IsDoubtful() bool { return t.Unknown().Value() > Doubtful }

// Unanswered returns the requests that are not known to have got an answer, over all. Their times are missing.
func (t *Tally) Unanswered() Share {
	open := t.Hanging + t.FailedAttempts
	ended := t.States[record.Failed] + t.States[record.Rejected] + t.States[record.GaveUp] + t.Unknown().Part
	return Share{ended + open, t.Requests() + open}
}

// Met returns the requests that met their objectives, over those that any judged.
func (t *Tally) Met() Share {
	share := Share{Part: t.Verdicts[record.VerdictMet]}
	for _, n := range t.Verdicts {
		share.Whole += n
	}
	return share
}

// Waits returns every wait for a first output, so that a replica does not look fast for never giving one.
func (t *Tally) Waits() *Distribution {
	var waits Distribution
	for m := range Measures {
		if m.IsWait() {
			waits.Merge(&t.Times[m])
		}
	}
	return &waits
}

// Endings returns the kinds of trouble, the commonest first.
func (t *Tally) Endings() []Trouble {
	endings := slices.AppendSeq([]Trouble{}, maps.Values(t.endings))
	slices.SortFunc(endings, func(a, b Trouble) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Name, b.Name)) })
	return endings
}

// Ending returns one kind of trouble, whose Count is 0 if no request had it.
func (t *Tally) Ending(name string) Trouble { return t.endings[name] }

// Examples returns the ids of the last few requests in trouble, the latest first.
func (t *Tally) Examples() (ids []string) {
	for _, e := range t.examples {
		ids = append(ids, e.id)
	}
	return ids
}

func (s *Sums) add(r *record.Record) {
	if r.InputTokens != nil {
		s.InputTokens += *r.InputTokens
	}
	if r.OutputTokens != nil {
		s.OutputTokens += *r.OutputTokens
	}
	if r.Turn > 0 {
		s.Turns++
	}
	switch {
	case IsRouterReply(r):
		s.RouterReplies++
	case r.Buffered:
		s.Buffered++
	case r.Burst:
		s.Bursts++
	}
}

func (s *Sums) merge(other Sums) {
	s.InputTokens += other.InputTokens
	s.OutputTokens += other.OutputTokens
	s.Buffered += other.Buffered
	s.Bursts += other.Bursts
	s.RouterReplies += other.RouterReplies
	s.Turns += other.Turns
}
