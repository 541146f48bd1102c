package run

import (
	"github.com/ssetap/ssetap/internal/histogram"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/sse/record"
)

// maxKeys bounds a table of counts whose keys come from outside. Later keys count as "other".
const maxKeys = 100

type counts map[string]int

func (c counts) add(key string, n int) {
	if _, known := c[key]; !known && len(c) >= maxKeys {
		key = "other"
	}
	if n != 0 {
		c[key] += n
	}
}

func (c counts) merge(other map[string]int) {
	for key, n := range other {
		c.add(key, n)
	}
}

// distributions holds histograms by the name of their figure.
type distributions map[string]*histogram.Histogram

func (d distributions) of(name string) *histogram.Histogram {
	if d[name] == nil {
		d[name] = &histogram.Histogram{}
	}
	return d[name]
}

func (d distributions) merge(other distributions) {
	for name, h := range other {
		d.of(name).Merge(h)
	}
}

func (d distributions) figures(source string, curves bool) map[string]results.Figure {
	figures := map[string]results.Figure{}
	for name, h := range d {
		if h.Count() > 0 {
			figures[name] = results.NewFigure(h, source, curves)
		}
	}
	return figures
}

// view gathers how one party saw some traffic.
type view struct {
	outcomes, malformed  counts
	frames, outputTokens int
	times                distributions
}

func newView() *view { return &view{outcomes: counts{}, malformed: counts{}, times: distributions{}} }

func (v *view) merge(other *view) {
	v.outcomes.merge(other.outcomes)
	v.malformed.merge(other.malformed)
	v.frames += other.frames
	v.outputTokens += other.outputTokens
	v.times.merge(other.times)
}

func (v *view) result(source string, curves bool) results.View {
	return results.View{
		Counts:  results.Counts{Outcomes: v.outcomes, Malformed: v.malformed, Frames: v.frames, OutputTokens: v.outputTokens},
		Figures: v.times.figures(source, curves),
	}
}

func (v *view) addAccount(a refclient.Account) {
	v.outcomes.add(a.Outcome, 1)
	v.malformed.merge(a.Malformed)
	v.frames += a.Frames
	v.outputTokens += a.OutputTokens
}

// addResult takes the client's times by the tap's definitions.
func (v *view) addResult(r load.Result) {
	v.addAccount(r.Account)
	for name, arrivals := range map[string]load.Arrivals{"frame": r.FrameTimes, "output": r.OutputTimes, "audio": r.AudioTimes} {
		if arrivals.Count > 0 {
			v.times.of("first_" + name).Add(arrivals.First)
		}
	}
	for name, gaps := range map[string][]float64{"inter_frame": r.FrameTimes.Gaps, "inter_output": r.OutputTimes.Gaps} {
		for _, gap := range gaps {
			v.times.of(name).Add(gap)
		}
	}
	switch {
	case r.Outcome == refclient.NotStream && r.Cause == "":
		v.times.of("duration").Add(r.Latency)
	case r.Outcome == refclient.Complete:
		v.times.of("duration").Add(r.FrameTimes.Last)
		if r.OutputTokens > 1 && r.OutputTimes.Count > 1 && r.AudioTimes.Count == 0 {
			v.times.of("time_per_output_token").Add((r.OutputTimes.Last - r.OutputTimes.First) / float64(r.OutputTokens-1))
		}
	}
}

func (v *view) addRecord(r record.Record) {
	v.addAccount(accountOf(r))
	if r.Outcome != record.Complete {
		r.Duration, r.TimePerOutputToken = nil, nil
	}
	for name, value := range map[string]*float64{
		"first_frame": r.FirstFrame, "first_output": r.FirstOutput, "duration": r.Duration,
		"time_per_output_token": r.TimePerOutputToken, "first_audio": r.FirstAudio,
		"audio_duration": r.AudioDuration, "audio_rtf": r.AudioRTF, "audio_underrun": r.AudioUnderrun,
	} {
		if value != nil {
			v.times.of(name).Add(*value)
		}
	}
}
