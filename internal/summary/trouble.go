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
