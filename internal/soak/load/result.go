package load

import (
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// Why a request can fail, beside http_STATUS and the outcomes truncated and aborted.
const (
	CauseConnect            = "connect"                  // No connection could be made.
	causeClosed             = "connection_closed"        // A new connection closed before the headers.
	causeReusedClosed       = "reused_connection_closed" // A kept-alive one did.
	causeUpstreamDisconnect = "upstream_disconnect"      // Envoy's 503 for the same, one hop further on.
	CauseTimeout            = "timeout"
	causeStreamError        = "stream_error"
	causeMalformed          = "malformed_frame" // The stream was otherwise complete.
	causeDefect             = "defect"          // The stream was complete, and its frames well formed.
	causeWrongMode          = "wrong_response_mode"
	causeInvalidBody        = "invalid_body"

	// Cancelled is the cause of a request whose context ended, which says nothing about the gateway.
	Cancelled = "cancelled"
	// HungUp is the cause of a request that the client left on purpose. It is neither a success nor a failure.
	HungUp = "hung_up"
)

// maxGaps bounds the gaps kept for one stream.
const maxGaps = 100_000

// Result is what the client saw of one request or turn. Times are in seconds from just before it was sent.
type Result struct {
	refclient.Account
	Cause   string  `json:"cause,omitempty"` // Empty for a success.
	Detail  string  `json:"-"`               // The error behind the cause, if any.
	Status  int     `json:"status,omitempty"`
	Reused  bool    `json:"reused_connection"`
	Latency float64 `json:"latency_s"`       // To the end of the body.
	Burst   bool    `json:"burst,omitempty"` // Nearly all the output came at once.
	// Buffered marks an answer that came as one JSON body. It has an outcome and tokens, and no frames.
	Buffered bool `json:"buffered,omitempty"`
	// Turn counts from 1 in a socket, and CloseCode is that with which the server closed the socket in the turn.
	Turn      int `json:"turn,omitempty"`
	CloseCode int `json:"close_code,omitempty"`
	// RawAudio marks a body of sound, which ssetap reads as a stream even if it was sent whole.
	RawAudio bool `json:"raw_audio,omitempty"`

	FrameTimes  Arrivals `json:"frame_times,omitzero"`
	OutputTimes Arrivals `json:"output_times,omitzero"`
	AnswerTimes Arrivals `json:"-"` // Of the output that is not reasoning.
	AudioTimes  Arrivals `json:"audio_times,omitzero"`
}

// Duration ends at a stream's last frame, or at the end of any other body.
func (r *Result) Duration() float64 {
	if r.FrameTimes.Count > 0 {
		return r.FrameTimes.Last
	}
	return r.Latency
}

// IsStreamedText reports whether the answer was text in several frames, which should have a time per token.
func (r *Result) IsStreamedText() bool { return r.AnswerTimes.Count > 1 && r.AudioTimes.Count == 0 }

// TimePerOutputToken is the time from the first output to the last, over the tokens less one. Where usage counts
// reasoning tokens apart, it covers only the answer, because such reasoning is often hidden or summarised.
// A stream has none unless it is complete, says how many tokens it had, and came as text over time.
func (r *Result) TimePerOutputToken() (seconds float64, measured bool) {
	tokens, frames := r.OutputTokens, r.OutputTimes
	if r.ReasoningTokens > 0 {
		tokens, frames = tokens-r.ReasoningTokens, r.AnswerTimes
	}
	if r.Outcome != refclient.Complete || tokens < 2 || frames.Count < 2 || r.AudioTimes.Count > 0 || r.Burst {
		return 0, false
	}
	return (frames.Last - frames.First) / float64(tokens-1), true
}

// Arrivals describes when the frames of one kind came.
type Arrivals struct {
	Count  int       `json:"count"`
	First  float64   `json:"first_s"`
	Last   float64   `json:"last_s"`
	MaxGap float64   `json:"max_gap_s"`
	Gaps   []float64 `json:"-"` // The first maxGaps, of which the last gives way to a longer one.
}

// add returns the seconds since the frame before, or for the first since the start.
func (a *Arrivals) add(since time.Duration) float64 {
	at := since.Seconds()
	gap := at - a.Last
	switch {
	case a.Count == 0:
		a.First = at
	case len(a.Gaps) < maxGaps:
		a.Gaps = append(a.Gaps, gap)
	case gap > a.MaxGap:
		a.Gaps[maxGaps-1] = gap
	}
	if a.Count > 0 {
		a.MaxGap = max(a.MaxGap, gap)
	}
	a.Last = at
	a.Count++
	return gap
}

// BrokenOffAt returns the arrivals of a stream that failed at this time. The silence before the failure counts as a
// gap if it was the longest, or a stream that froze for good would look smoother than one that recovered.
func (a Arrivals) BrokenOffAt(seconds float64) Arrivals {
	silence := seconds - a.Last
	if a.Count > 0 && silence > a.MaxGap {
		a.Gaps, a.MaxGap = append(slices.Clip(a.Gaps), silence), silence
	}
	return a
}

// MeanGap needs a Count of two or more.
func (a Arrivals) MeanGap() float64 { return (a.Last - a.First) / float64(a.Count-1) }
