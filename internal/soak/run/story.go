package run

import (
	"cmp"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// clientsStory is what the client asked for, and what it saw.
type clientsStory struct {
	load.Result
	Model    string `json:"request_model"`
	Streamed bool   `json:"stream_requested"`
	GaveUp   bool   `json:"gave_up,omitempty"` // It hung up in a silence that had outlasted its limit.
}

// failure returns why the request failed, or "" if it succeeded or was left in good time.
func (s *clientsStory) failure() string {
	switch {
	case s.GaveUp:
		return string(record.GaveUp)
	case s.Cause == load.HungUp:
		return ""
	}
	return s.Cause
}

// untilEnd adds the silence before the end of a stream that did not complete, if that was its longest gap.
func (s *clientsStory) untilEnd(arrivals load.Arrivals) load.Arrivals {
	if s.Outcome == refclient.Complete {
		return arrivals
	}
	return arrivals.BrokenOffAt(s.Latency)
}

// finalGap returns that silence, and whether it was the longest gap.
func (s *clientsStory) finalGap() (seconds float64, isLongest bool) {
	longest := s.untilEnd(s.FrameTimes).MaxGap
	return longest, longest > s.FrameTimes.MaxGap
}

// asRecord puts the client's times into the form in which limits are held against them, and pages sum them up.
func (s *clientsStory) asRecord() *record.Record {
	r := &record.Record{
		RequestModel: s.Model, Buffered: !s.Streamed, Outcome: record.Complete,
		OutputFrames: int64(s.OutputTimes.Count),
	}
	r.Duration = new(s.Duration())
	if s.Outcome != refclient.Complete && s.Cause != "" {
		r.Outcome, r.FinalSilence = record.Aborted, new(s.Latency-s.Duration())
	}
	if s.Cause == load.HungUp {
		r.AbortCause = record.ClientLeft
	}
	if outputs := s.OutputTimes; outputs.Count > 0 {
		r.FirstOutput, r.LastOutput = &outputs.First, &outputs.Last
	}
	if outputs := s.OutputTimes; outputs.Count > 1 {
		r.InterOutputMax = &outputs.MaxGap
	}
	if perToken, measured := s.TimePerOutputToken(); measured {
		r.TimePerOutputToken = &perToken
	}
	return r
}

func (s *clientsStory) addTo(t *results.ModelTally) {
	switch {
	case s.failure() != "":
		t.Failed++
	case s.Cause == load.HungUp:
		t.HungUp++
	default:
		t.Successful++
		t.AddTokens(s.InputTokens, s.OutputTokens)
	}
	summary.EachTime(s.asRecord(), t.AddTime)
}

// accountOf puts a record in the terms that the mock and the client use, where a skip reason is an outcome too.
func accountOf(r record.Record) refclient.Account {
	return refclient.Account{
		Outcome: cmp.Or(string(r.Outcome), string(r.Skipped)), Frames: int(r.Frames), OutputFrames: int(r.OutputFrames),
		Malformed: byName(r.Malformed), Defects: byName(r.Defects),
		InputTokens: countOf(r.InputTokens), OutputTokens: countOf(r.OutputTokens),
	}
}

func byName[Name ~string](table map[Name]int64) map[string]int {
	converted := map[string]int{}
	for name, n := range table {
		converted[string(name)] = int(n)
	}
	return converted
}

func countOf(reported *int64) int {
	if reported == nil {
		return 0
	}
	return int(*reported)
}
