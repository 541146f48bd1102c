package livepage

import (
	"cmp"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// openRequest is a request that has not ended.
type openRequest struct {
	*telemetry.Open
	silence time.Duration
	// hangs reports that it is in trouble already, however it will end.
	hangs bool
}

// judgeOpen returns the open requests, those that hang first and then by the length of their silence.
func judgeOpen(open []telemetry.Open, objectives record.Objectives, latest []*entry) []openRequest {
	// Nothing tells a whole answer that is being written from one that hangs, but for how long others took.
	var longestWhole float64
	for _, e := range latest {
		if e.Buffered && e.State == record.OK && e.Duration != nil {
			longestWhole = max(longestWhole, *e.Duration)
		}
	}
	wholePatience := max(record.Patience, time.Duration(2*longestWhole*float64(time.Second)))
	judged := make([]openRequest, len(open))
	for i := range open {
		o := openRequest{Open: &open[i], silence: open[i].Age - open[i].Since}
		o.Record.Model = cmp.Or(o.Record.Model, o.Model)
		o.Record.NotModel = o.Record.NotModel && o.Model == ""
		o.hangs = !o.Record.NotModel && o.hasOutlasted(objectives, wholePatience)
		judged[i] = o
	}
	slices.SortFunc(judged, func(a, b openRequest) int {
		return cmp.Or(trueFirst(a.hangs, b.hangs), cmp.Compare(b.silence, a.silence))
	})
	return judged
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// hasOutlasted goes by the limit that would judge the request if its client left now.
func (o openRequest) hasOutlasted(objectives record.Objectives, wholePatience time.Duration) bool {
	r := &o.Record
	switch {
	case o.Unhurried:
		return false
	case o.AfterOutput:
		if limit := objectives.Max(r, record.LimitGap); limit > 0 {
			return o.silence > limit
		}
		return o.Stalled
	case r.StreamRequested != nil && !*r.StreamRequested:
		return o.Age > cmp.Or(objectives.Max(r, record.LimitDuration), wholePatience)
	}
	if limit := objectives.Max(r, record.LimitFirstOutput); limit > 0 {
		return o.Age > limit
	}
	return o.Stalled || o.Waiting && o.Age > record.Patience
}

// addTo counts a request that hangs.
func (o openRequest) addTo(t *summary.Tally) {
	if !o.AfterOutput {
		t.AddHanging(&o.Record, summary.HangingWait, o.Age.Seconds())
	} else {
		t.AddHanging(&o.Record, summary.LongestGap, o.silence.Seconds())
	}
}

// phase is what the page calls an open request.
func (o openRequest) phase() string {
	switch {
	case o.Waiting:
		return "waiting"
	case o.Stalled:
		return "stalled"
	}
	return "open"
}

// stateSoFar is the best State in which the request can still end.
func (o openRequest) stateSoFar() record.State {
	if o.hangs {
		return record.Slow
	}
	return record.OK
}
