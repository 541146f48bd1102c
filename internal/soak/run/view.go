package run

import (
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/summary"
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

// distributions holds each by the name of their figure.
type distributions map[string]*summary.Distribution

func (d distributions) of(name string) *summary.Distribution {
	if d[name] == nil {
		d[name] = &summary.Distribution{}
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

// addRequest takes the times of which a request has one each, by the tap's definitions.
func (d distributions) addRequest(seen *clientsStory) {
	for name, arrivals := range map[string]load.Arrivals{
		"first_frame": seen.FrameTimes, "first_output": seen.OutputTimes, "first_audio": seen.AudioTimes,
	} {
		if arrivals.Count > 0 {
			d.of(name).Add(arrivals.First)
		}
	}
	if frames := seen.untilEnd(seen.FrameTimes); len(frames.Gaps) > 0 {
		d.of(results.LongestGap).Add(frames.MaxGap)
	}
	if seen.Outcome == refclient.Complete || seen.Cause == "" {
		d.of("duration").Add(seen.Duration())
	}
	if seconds, measured := seen.TimePerOutputToken(); measured {
		d.of(results.PerToken).Add(seconds)
	}
}

// view gathers how one party saw some traffic.
type view struct {
	outcomes, malformed, defects counts
	objective                    counts // The verdicts by --slo.
	whole                        int    // The answers that came in one body.
	frames, outputTokens, bursts int
	longAnswers                  int // Those with enough frames to be a burst, as far as the party knows.
	times                        distributions
	models                       results.ModelTallies

	// Only the tap has these.
	states         counts
	requested      counts // By request_model, but for the rejected, which the tap may count under no name.
	failedAttempts int
}

func newView() *view {
	return &view{
		outcomes: counts{}, malformed: counts{}, defects: counts{}, objective: counts{}, times: distributions{},
		models: results.ModelTallies{}, states: counts{}, requested: counts{},
	}
}

func (v *view) merge(other *view) {
	v.outcomes.merge(other.outcomes)
	v.malformed.merge(other.malformed)
	v.defects.merge(other.defects)
	v.objective.merge(other.objective)
	v.whole += other.whole
	v.frames += other.frames
	v.outputTokens += other.outputTokens
	v.bursts += other.bursts
	v.longAnswers += other.longAnswers
	v.times.merge(other.times)
	v.models.Merge(other.models)
	v.states.merge(other.states)
	v.requested.merge(other.requested)
	v.failedAttempts += other.failedAttempts
}

func (v *view) result(source string, curves bool) results.View {
	totals := results.Counts{
		Outcomes: v.outcomes, Whole: v.whole, Malformed: v.malformed, Defects: v.defects, Frames: v.frames,
		OutputTokens: v.outputTokens,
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

func (v *view) addResult(seen *clientsStory) {
	v.addAccount(seen.Account)
	if seen.Buffered {
		v.whole++
	}
	if seen.OutputFrames >= load.BurstFrames {
		v.longAnswers++
	}
	if seen.Burst {
		v.bursts++
	}
	seen.addTo(v.models.Of(seen.Model))
	v.times.addRequest(seen)
	for _, gap := range seen.untilEnd(seen.FrameTimes).Gaps {
		v.times.of("inter_frame").Add(gap)
	}
	for _, gap := range seen.untilEnd(seen.OutputTimes).Gaps {
		v.times.of("inter_output").Add(gap)
	}
}

// addState counts model requests as the tap judged them.
func (v *view) addState(model string, state record.State, n int) {
	v.states.add(string(state), n)
	v.models.Of(model).AddState(state, n)
	if model != "" && state != record.Rejected {
		v.requested.add(model, n)
	}
}

func (v *view) addRecord(r record.Record) {
	v.addAccount(accountOf(r))
	if !r.NotModel {
		v.addState(r.RequestModel, r.State, 1)
	}
	v.failedAttempts += max(0, r.Attempts-1)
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
