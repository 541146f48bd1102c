package livepage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// card is an ended request as the page shows it.
type card struct {
	Serial    int64        `json:"serial"`
	State     record.State `json:"state"`
	Ending    string       `json:"ending"`
	RequestID string       `json:"request_id"`
	StartedAt time.Time    `json:"started_at"`
	Model     string       `json:"model"`
	// Where has the route, the replica, and the labels and fields.
	Where []string `json:"where"`
	Facts []fact   `json:"facts"`
	// Length is the span of the timeline, in seconds.
	Length   float64           `json:"length"`
	Marks    []mark            `json:"marks"`
	Evidence []record.Evidence `json:"evidence,omitempty"`
}

type fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (e *entry) card() card {
	return card{
		Serial: e.serial, State: e.State, Ending: summary.Ending(e.Record), RequestID: e.RequestID,
		StartedAt: e.StartedAt, Model: modelOf(e.Record), Where: e.where(), Facts: e.facts(),
		Length: e.length.Seconds(), Marks: e.marks(), Evidence: e.Evidence,
	}
}

// modelOf names the model that was asked for, and the one that answered if that is another.
func modelOf(r *record.Record) string {
	if r.RequestModel != "" && r.Model != "" && r.RequestModel != r.Model {
		return r.RequestModel + " → " + r.Model
	}
	return cmp.Or(r.RequestModel, r.Model)
}

// placeInSocket is empty for a request over HTTP.
func placeInSocket(r *record.Record) string {
	switch {
	case r.Transport != record.WebSocket:
		return ""
	case r.Turn == 0:
		return "WebSocket"
	}
	return fmt.Sprint("WebSocket turn ", r.Turn)
}

func (e *entry) where() []string {
	where := []string{placeInSocket(e.Record), e.Route, e.Upstream}
	if e.Side == record.Backend {
		where = append(where, "backend side")
	}
	for _, named := range []map[string]string{e.Labels, e.Fields} {
		for _, name := range slices.Sorted(maps.Keys(named)) {
			// The replica is often a label as well.
			if named[name] != "" && named[name] != e.Upstream {
				where = append(where, name+"="+named[name])
			}
		}
	}
	return slices.DeleteFunc(where, func(part string) bool { return part == "" })
}

func (e *entry) facts() []fact {
	facts := []fact{}
	add := func(name string, seconds *float64) {
		if seconds != nil {
			facts = append(facts, fact{name, units.Seconds(*seconds)})
		}
	}
	add("waited", e.Wait)
	for _, attempt := range e.FailedAttempts {
		ending := summary.Ending(summary.Attempt(e.Record, attempt))
		facts = append(facts, fact{"tried " + attempt.Upstream, ending + " after " + units.Seconds(attempt.Duration)})
	}
	add("retries took", e.RetryWait)
	add("first output", e.FirstOutput)
	add("first audio", e.FirstAudio)
	// The gap counts the silence in which a stream was cut off, which is often the longest.
	if gap := e.LongestGap(); gap > 0 {
		add("longest gap", &gap)
	}
	if e.FinalSilence != nil && *e.FinalSilence >= longSilence {
		add("silent at the end", e.FinalSilence)
	}
	if e.Buffered {
		add("whole answer after", e.Duration)
	}
	add("tap paused", e.TapPause)
	if e.Burst && !summary.IsRouterReply(e.Record) {
		facts = append(facts, fact{"output came in", "one burst"})
	}
	if e.OutputTokens != nil {
		facts = append(facts, fact{"tokens out", strconv.FormatInt(*e.OutputTokens, 10)})
	}
	if e.Frames > 0 {
		facts = append(facts, fact{"frames", e.frameCount()})
	}
	return facts
}

func (e *entry) frameCount() string {
	if e.MalformedFrames() == 0 {
		return strconv.FormatInt(e.Frames, 10)
	}
	return fmt.Sprintf("%d, %d malformed", e.Frames, e.MalformedFrames())
}
