package results

import (
	"cmp"
	"fmt"

	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// Measures describes some traffic. A run judges it by its own client, and a watch by ssetap.
type Measures struct {
	TotalRequests   int              `json:"total_requests"` // The successful and the failed.
	Successful      int              `json:"successful"`
	Failed          int              `json:"failed"`
	HungUp          int              `json:"hung_up,omitempty"` // The client left these on purpose.
	SuccessRate     *float64         `json:"success_rate,omitempty"`
	Failures        map[string]int   `json:"failures"`
	Throughput      float64          `json:"throughput_qps"`                     // Failed requests count too.
	TokensPerSecond *float64         `json:"output_tokens_per_second,omitempty"` // In a run, of the successes.
	P99Latency      float64          `json:"p99_latency_ms"`
	Bursts          *int             `json:"bursts,omitempty"`
	WithoutUsage    int              `json:"without_usage,omitempty"`   // Successful text with no token count.
	SLO             map[string]int   `json:"slo,omitempty"`             // The judged requests, by result.
	FinalSilence    float64          `json:"final_silence_s,omitempty"` // The longest silence that ended in a failure.
	Models          map[string]Model `json:"models,omitempty"`          // Only for all rounds together.
	States          map[string]int   `json:"states,omitempty"`          // ssetap's, of the model requests.
	FailedAttempts  int              `json:"failed_attempts,omitempty"` // Those that were retried, by ssetap.
	ScrapeErrors    int              `json:"scrape_errors"`
	Stalls          int              `json:"stalls"`
	TapPauses       int              `json:"tap_pauses"`
	TapCoverage     Coverage         `json:"tap_coverage,omitzero"`
	View                             // ssetap's, of all that it saw.
	Client          *View            `json:"client,omitempty"`
}

// View is how one party saw the traffic.
type View struct {
	Counts
	Figures map[string]Figure `json:"figures"`
}

// Counts are one party's totals.
type Counts struct {
	Outcomes     map[string]int `json:"outcomes"`                // Skip reasons too.
	Whole        int            `json:"whole_answers,omitempty"` // Of the outcomes, those of an answer in one body.
	Malformed    map[string]int `json:"malformed"`
	Defects      map[string]int `json:"defects,omitzero"` // The first stored results lack them.
	Frames       int            `json:"frames"`
	OutputTokens int            `json:"output_tokens"`
}

// Answers counts the responses that were read, in a stream or in one body.
func (c Counts) Answers() (n int) {
	for _, outcome := range record.Outcomes() {
		n += c.Outcomes[string(outcome)]
	}
	return n
}

// Streams counts the answers that streamed.
func (c Counts) Streams() int { return c.Answers() - c.Whole }

// Coverage says how far ssetap's view is from being that of exactly the measured requests.
type Coverage struct {
	Missed  int     `json:"missed,omitempty"`      // Requests that it lost sight of, could not read or never saw end.
	Unknown int     `json:"unknown,omitempty"`     // Of the missed, those that ended in the state unknown.
	Blind   float64 `json:"blind_share,omitempty"` // The share of the time for which its counts are lost.
	Others  int     `json:"others,omitempty"`      // Answers that it counted beyond those of the run's client.
	// Waiting requests had no response headers when a watch ended. ssetap does not say for how long.
	Waiting int `json:"waiting,omitempty"`
}

// Own returns the view by which the traffic is judged: the client's, or without one ssetap's.
func (m Measures) Own() View {
	if m.Client != nil {
		return *m.Client
	}
	return m.View
}

// Figure returns the figure by which the traffic is judged: the client's, unless only ssetap measures it.
// One that was not measured has a Count of 0.
func (m Measures) Figure(name string) Figure {
	if KindOf(name).TapOnly {
		return m.Figures[name]
	}
	return m.Own().Figures[name]
}

// Unsampled returns how many requests are missing from a figure because they went badly. It leaves out those that
// rightly have no such sample, such as a text answer in a figure of audio.
func (m Measures) Unsampled(kind Kind) int {
	bad := m.Failed
	if kind.Name == PerToken && m.Bursts != nil {
		bad += *m.Bursts
	}
	if kind.Name == PerToken {
		bad += m.WithoutUsage
	}
	sampled := m.Figure(cmp.Or(kind.Sampler, kind.Name))
	expected := m.TotalRequests + m.HungUp
	if kind.Name != "duration" || m.Client == nil && m.Streams() > 0 {
		expected -= m.Own().Whole // They are in no figure of streams.
	}
	return max(0, min(bad, expected-sampled.Count))
}

// MalformedFrames returns the malformed frames in the measured requests.
func (m Measures) MalformedFrames() int { return m.higherOwn(Sum(m.Malformed), Sum(m.Own().Malformed)) }

// DefectsFound returns the defects in the measured requests.
func (m Measures) DefectsFound() int { return m.higherOwn(Sum(m.Defects), Sum(m.Own().Defects)) }

// higherOwn believes whichever party found more, unless ssetap's count takes in other people's streams.
func (m Measures) higherOwn(byTap, own int) int {
	if m.TapCoverage.Others > 0 {
		return own
	}
	return max(byTap, own)
}

// SuccessesPerSecond is the throughput without the failures, which a broken gateway can deliver very fast.
func (m Measures) SuccessesPerSecond() float64 {
	return m.Throughput * float64(m.Successful) / float64(max(m.TotalRequests, 1))
}

// TokenRate returns the output tokens a second, and false if no answer reported any.
func (m Measures) TokenRate() (float64, bool) {
	if m.TokensPerSecond == nil {
		return 0, false
	}
	return *m.TokensPerSecond, true
}

// Share writes a share of the requests. In a watch it adds how many are unknown, unless that is negligible.
func (m Measures) Share(share float64) string {
	if m.Client != nil {
		return units.Percent(share)
	}
	unknown := m.TapCoverage.Unknown
	return units.Percent(share) + besideShare(unknown, m.TotalRequests+m.HungUp+unknown)
}

func besideShare(unknown, requests int) string {
	if float64(unknown) <= Negligible*float64(requests) {
		return ""
	}
	return fmt.Sprintf(" (%d unknown)", unknown)
}

// SLOMet returns the share of the judged requests that met the objective, and false if none was judged.
func (m Measures) SLOMet() (float64, bool) {
	judged := Sum(m.SLO)
	return float64(m.SLO[record.VerdictMet]) / float64(max(judged, 1)), judged > 0
}
