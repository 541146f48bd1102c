package report

import (
	"cmp"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/tap/triage"
	"github.com/ssetap/ssetap/sse/record"
)

// maxEndings limits the kinds of trouble that a tally tells apart, since an error's type comes from the wire.
const (
	maxEndings   = 64
	otherEndings = "other kinds"
)

// measure is one of the times that a report has percentiles of.
type measure int

const (
	firstOutput measure = iota
	longestGap
	timePerToken
	duration
	abandonedWait
	timedOutWait
	bufferedDuration
	gatewayDelay
	measures
)

// measureNames are their keys in the JSON.
var measureNames = [measures]string{
	"first_output_s", "gap_s", "time_per_output_token_s", "duration_s", "abandoned_wait_s", "timed_out_wait_s",
	"buffered_duration_s", "gateway_delay_s",
}

// measureTitles are their names for people.
var measureTitles = [measures]string{
	"TTFT", "gap", "TPOT", "duration", "abandoned wait", "timed-out wait", "buffered duration", "gateway delay",
}

// eachTime calls add for each time of the request that describes a model.
func eachTime(r triage.Request, add func(measure, float64)) {
	if !triage.HasModelTimes(r.Record) {
		return
	}
	sample := func(m measure, f *figure.Figure) {
		if value, ok := f.Sample(r.Record); ok {
			add(m, value)
		}
	}
	if r.Buffered {
		sample(bufferedDuration, figure.Duration)
		return
	}
	sample(firstOutput, figure.FirstOutput)
	sample(timePerToken, figure.TimePerOutputToken)
	if r.Outcome == record.Complete {
		sample(duration, figure.Duration)
	}
	if gap := slo.LongestGap(r.Record); gap > 0 || r.InterOutputMax != nil {
		add(longestGap, gap)
	}
	if wait, ok := triage.AbandonedWait(r.Record); ok {
		add(abandonedWait, wait)
	}
	if wait, ok := triage.TimedOutWait(r.Record); ok {
		add(timedOutWait, wait)
	}
}

// stateCounts are numbers of requests, by state.
type stateCounts [triage.States]int

func (c *stateCounts) merge(other *stateCounts) {
	for state, count := range other {
		c[state] += count
	}
}

func (c *stateCounts) sum() (trouble, all int) {
	for state, count := range c {
		all += count
		if triage.State(state).IsTrouble() {
			trouble += count
		}
	}
	return trouble, all
}

// tally sums up some requests. The zero value is empty.
type tally struct {
	states  stateCounts
	results map[slo.Result]int
	endings map[string]Ending
	times   [measures]sketch
	counts  Counts
	sides   Sides
}

func (t *tally) add(r triage.Request) {
	t.states[r.State]++
	eachTime(r, func(m measure, value float64) { t.times[m].add(value) })
	t.counts.add(r.Record)
	if r.Verdict != slo.NotJudged {
		t.addResults(r.Verdict, 1)
	}
	if r.State.IsTrouble() {
		name := r.Ending()
		t.addEnding(Ending{Name: name, Count: 1, Latest: r.RequestID, latestAt: r.StartedAt})
	}
}

func (t *tally) addResults(result slo.Result, count int) {
	if t.results == nil {
		t.results = map[slo.Result]int{}
	}
	// A stored verdict may be any text, so their number is limited like that of the endings.
	if t.results[result] > 0 || len(t.results) < maxEndings {
		t.results[result] += count
	}
}

func (t *tally) addEnding(e Ending) {
	if t.endings == nil {
		t.endings = map[string]Ending{}
	}
	if t.endings[e.Name].Count == 0 && len(t.endings) >= maxEndings {
		e.Name = otherEndings
	}
	known := t.endings[e.Name]
	if cmp.Or(known.latestAt.Compare(e.latestAt), cmp.Compare(known.Latest, e.Latest)) > 0 {
		e.Latest, e.latestAt = known.Latest, known.latestAt
	}
	e.Count += known.Count
	t.endings[e.Name] = e
}

func (t *tally) merge(other *tally) {
	t.states.merge(&other.states)
	t.counts.merge(other.counts)
	t.sides.merge(other.sides)
	for m := range t.times {
		t.times[m].merge(&other.times[m])
	}
	for result, count := range other.results {
		t.addResults(result, count)
	}
	for _, ending := range other.endings {
		t.addEnding(ending)
	}
}

// Ending is one kind of trouble.
type Ending struct {
	Name  string `json:"ending"`
	Count int    `json:"count"`
	// Latest is the id of the last request that had it.
	Latest   string `json:"latest_request_id,omitempty"`
	latestAt time.Time
}

// Counts are sums over requests.
type Counts struct {
	InputTokens   int64 `json:"input_tokens"`
	OutputTokens  int64 `json:"output_tokens"`
	Buffered      int   `json:"buffered"`
	Bursts        int   `json:"bursts"`
	RouterReplies int   `json:"router_replies"`
}

func (c *Counts) add(r *record.Record) {
	if r.InputTokens != nil {
		c.InputTokens += *r.InputTokens
	}
	if r.OutputTokens != nil {
		c.OutputTokens += *r.OutputTokens
	}
	switch {
	case triage.IsRouterReply(r):
		c.RouterReplies++
	case r.Buffered:
		c.Buffered++
	case r.Burst:
		c.Bursts++
	}
}

func (c *Counts) merge(other Counts) {
	c.InputTokens += other.InputTokens
	c.OutputTokens += other.OutputTokens
	c.Buffered += other.Buffered
	c.Bursts += other.Bursts
	c.RouterReplies += other.RouterReplies
}
