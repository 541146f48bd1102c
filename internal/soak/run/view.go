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
	outcomes, malformed, defects counts
	objective                    counts // The results by --slo.
	frames, outputTokens, bursts int
	times                        distributions
	// Finding none means nothing unless the party looked: an older tap does not, and a short answer is never a burst.
	findsDefects, findsBursts bool
}

func newView() *view {
	return &view{
		outcomes: counts{}, malformed: counts{}, defects: counts{}, objective: counts{}, times: distributions{},
	}
}

func (v *view) merge(other *view) {
	v.outcomes.merge(other.outcomes)
	v.malformed.merge(other.malformed)
	v.defects.merge(other.defects)
	v.objective.merge(other.objective)
	v.frames += other.frames
	v.outputTokens += other.outputTokens
	v.bursts += other.bursts
	v.times.merge(other.times)
	v.findsDefects = v.findsDefects || other.findsDefects
	v.findsBursts = v.findsBursts || other.findsBursts
}

func (v *view) result(source string, curves bool) results.View {
	totals := results.Counts{
		Outcomes: v.outcomes, Malformed: v.malformed, Frames: v.frames, OutputTokens: v.outputTokens,
	}
	if v.findsDefects {
		totals.Defects = v.defects
	}
	return results.View{Counts: totals, Figures: v.times.figures(source, curves)}
}

func (v *view) addAccount(a refclient.Account) {
	v.outcomes.add(a.Outcome, 1)
	v.malformed.merge(a.Malformed)
	v.defects.merge(a.Defects)
	v.frames += a.Frames
	v.outputTokens += a.OutputTokens
}

// addResult takes the client's times by the tap's definitions.
func (v *view) addResult(r load.Result) {
	v.addAccount(r.Account)
	v.findsDefects = v.findsDefects || r.Frames > 0
	v.findsBursts = v.findsBursts || r.OutputFrames >= load.BurstFrames
	if r.Burst {
		v.bursts++
	}
	frames, outputs := r.FrameTimes, r.OutputTimes
	if r.Outcome != refclient.Complete && r.Cause != load.HungUp {
		frames, outputs = frames.BrokenOffAt(r.Latency), outputs.BrokenOffAt(r.Latency)
	}
	v.addArrivals(frames, "first_frame", "inter_frame")
	v.addArrivals(outputs, "first_output", "inter_output")
	if len(frames.Gaps) > 0 {
		v.times.of(results.LongestGap).Add(frames.MaxGap)
	}
	if r.AudioTimes.Count > 0 {
		v.times.of("first_audio").Add(r.AudioTimes.First)
	}
	if r.Outcome == refclient.Complete || r.Cause == "" {
		v.times.of("duration").Add(r.Duration())
	}
	if seconds, measured := r.TimePerOutputToken(); measured {
		v.times.of(results.PerToken).Add(seconds)
	}
}

func (v *view) addArrivals(arrivals load.Arrivals, first, between string) {
	if arrivals.Count > 0 {
		v.times.of(first).Add(arrivals.First)
	}
	for _, gap := range arrivals.Gaps {
		v.times.of(between).Add(gap)
	}
}

func (v *view) addRecord(r record.Record) {
	v.addAccount(accountOf(r))
	if r.Outcome != record.Complete {
		r.Duration, r.TimePerOutputToken = nil, nil
	}
	for name, value := range map[string]*float64{
		"first_frame": r.FirstFrame, "first_output": r.FirstOutput, "duration": r.Duration,
		results.LongestGap: r.InterFrameMax, results.PerToken: r.TimePerOutputToken, "first_audio": r.FirstAudio,
		"audio_duration": r.AudioDuration, "audio_rtf": r.AudioRTF, "audio_underrun": r.AudioUnderrun,
	} {
		if value != nil {
			v.times.of(name).Add(*value)
		}
	}
}
