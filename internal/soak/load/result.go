package load

import (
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
	causeWrongMode          = "wrong_response_mode"
	causeInvalidBody        = "invalid_body"

	// Cancelled is the cause of a request whose context ended, which says nothing about the gateway.
	Cancelled = "cancelled"
)

// maxGaps bounds the gaps kept for one stream.
const maxGaps = 100_000

// Result is what the client saw of one request. Times are in seconds from just before it was sent.
type Result struct {
	refclient.Account
	Cause   string  `json:"cause,omitempty"` // Empty for a success.
	Detail  string  `json:"-"`               // The error behind the cause, if any.
	Status  int     `json:"status,omitempty"`
	Reused  bool    `json:"reused_connection"`
	Latency float64 `json:"latency_s"` // To the end of the body.

	FrameTimes  Arrivals `json:"frame_times,omitzero"`
	OutputTimes Arrivals `json:"output_times,omitzero"`
	AudioTimes  Arrivals `json:"audio_times,omitzero"`
}

// Arrivals describes when the frames of one kind came.
type Arrivals struct {
	Count  int       `json:"count"`
	First  float64   `json:"first_s"`
	Last   float64   `json:"last_s"`
	MaxGap float64   `json:"max_gap_s"`
	Gaps   []float64 `json:"-"` // The first maxGaps.
}

func (a *Arrivals) add(since time.Duration) {
	at := since.Seconds()
	if a.Count == 0 {
		a.First = at
	} else {
		a.MaxGap = max(a.MaxGap, at-a.Last)
		if len(a.Gaps) < maxGaps {
			a.Gaps = append(a.Gaps, at-a.Last)
		}
	}
	a.Last = at
	a.Count++
}

// MeanGap needs a Count of two or more.
func (a Arrivals) MeanGap() float64 { return (a.Last - a.First) / float64(a.Count-1) }
