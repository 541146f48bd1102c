package measure

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/ssetap/ssetap/internal/measure/dialect"
)

// Version is the format version of a Record.
const Version = 1

// Outcome is how a stream ended.
type Outcome string

// The outcomes.
const (
	Complete  Outcome = "complete"
	Error     Outcome = "error"
	NotSSE    Outcome = "not_sse"
	Truncated Outcome = "truncated"
	Aborted   Outcome = "aborted"
)

// Outcomes lists every Outcome.
var Outcomes = []Outcome{Complete, Error, NotSSE, Truncated, Aborted}

// Skip is why a request has no outcome.
type Skip string

// The skip reasons.
const (
	NotStream           Skip = "not_stream"
	Excluded            Skip = "excluded"
	HTTPError           Skip = "http_error"
	NoResponse          Skip = "no_response"
	UnsupportedEncoding Skip = "unsupported_encoding"
	UnsupportedMode     Skip = "unsupported_mode"
	Capacity            Skip = "capacity"
	Disconnected        Skip = "disconnected"
	Shutdown            Skip = "shutdown"
	Internal            Skip = "internal"
)

// Skips lists every Skip.
var Skips = []Skip{NotStream, Excluded, HTTPError, NoResponse, UnsupportedEncoding, UnsupportedMode, Capacity, Disconnected, Shutdown, Internal}

// Cause is why a stream was aborted.
type Cause string

// The causes.
const (
	ClientLeft    Cause = "client_left"
	UpstreamReset Cause = "upstream_reset"
	RouteTimeout  Cause = "route_timeout"
	IdleTimeout   Cause = "idle_timeout"
	MaxDuration   Cause = "max_duration"
	OtherCause    Cause = "other"
	UnknownCause  Cause = "unknown"
)

// Causes lists every Cause.
var Causes = []Cause{ClientLeft, UpstreamReset, RouteTimeout, IdleTimeout, MaxDuration, OtherCause, UnknownCause}

// Record is all that is known of one request. Its JSON form is public. Times are in seconds, and what
// could not be measured is nil.
type Record struct {
	Version   int               `json:"version"`
	RequestID string            `json:"request_id,omitempty"`
	TraceID   string            `json:"trace_id,omitempty"`
	StartedAt time.Time         `json:"started_at,omitzero"`
	Route     string            `json:"route,omitempty"`
	Cluster   string            `json:"cluster,omitempty"`
	Upstream  string            `json:"upstream,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
	Status    int               `json:"status,omitempty"`

	Dialect      dialect.Name `json:"dialect,omitempty"`
	Model        string       `json:"model,omitempty"`
	Outcome      Outcome      `json:"outcome,omitempty"`
	Skipped      Skip         `json:"skipped,omitempty"`
	ErrorType    string       `json:"error_type,omitempty"`
	FinishReason string       `json:"finish_reason,omitempty"`
	AbortCause   Cause        `json:"abort_cause,omitempty"`

	Chunks          int64            `json:"chunks"`
	Bytes           int64            `json:"bytes"`
	Frames          int64            `json:"frames"`
	OutputFrames    int64            `json:"output_frames"`
	Keepalives      int64            `json:"keepalives"`
	SplitFrames     int64            `json:"split_frames"`
	CoalescedFrames int64            `json:"coalesced_frames"`
	Stalls          int64            `json:"stalls,omitempty"`
	Malformed       map[string]int64 `json:"malformed,omitzero"`
	Irregular       map[string]int64 `json:"irregular,omitzero"`
	Evidence        []Evidence       `json:"evidence,omitempty"`
	InputTokens     *int64           `json:"input_tokens,omitempty"`
	OutputTokens    *int64           `json:"output_tokens,omitempty"`
	AudioDuration   *float64         `json:"audio_duration_s,omitempty"`

	Times

	// Blurred holds the times that a pause of the tap distorted.
	Blurred Timings `json:"-"`
	// Silences are the first stalls.
	Silences []Silence `json:"-"`
	// Timeline is there only if the Tracker was asked for it.
	Timeline []Run `json:"-"`
}

// Times are the parts of a Record that depend on a clock.
type Times struct {
	Headers            *float64 `json:"headers_s,omitempty"`
	Wait               *float64 `json:"wait_s,omitempty"`
	FirstFrame         *float64 `json:"first_frame_s,omitempty"`
	FirstOutput        *float64 `json:"first_output_s,omitempty"`
	Duration           *float64 `json:"duration_s,omitempty"`
	InterFrameMean     *float64 `json:"inter_frame_mean_s,omitempty"`
	InterFrameMax      *float64 `json:"inter_frame_max_s,omitempty"`
	InterOutputMean    *float64 `json:"inter_output_mean_s,omitempty"`
	InterOutputMax     *float64 `json:"inter_output_max_s,omitempty"`
	TimePerOutputToken *float64 `json:"time_per_output_token_s,omitempty"`
	FinalSilence       *float64 `json:"final_silence_s,omitempty"`
	FirstAudio         *float64 `json:"first_audio_s,omitempty"`
	AudioRTF           *float64 `json:"audio_rtf,omitempty"`
	AudioUnderrun      *float64 `json:"audio_underrun_s,omitempty"`
	EntryDelay         *float64 `json:"entry_delay_s,omitempty"`
	TapPause           *float64 `json:"tap_pause_s,omitempty"`
}

// Silence is one stall, as times from the start.
type Silence struct{ From, To time.Duration }

// MalformedFrames sums Malformed.
func (r *Record) MalformedFrames() (n int64) {
	for _, count := range r.Malformed {
		n += count
	}
	return n
}

// Seconds returns d as a Record holds it, to the microsecond.
func Seconds(d time.Duration) *float64 {
	return new(float64(d.Round(time.Microsecond).Microseconds()) / 1e6)
}

// MaxTextBytes limits each name, id and label value that comes from the wire.
const MaxTextBytes = 128

// Clean makes text from the wire fit for a label, a log or a terminal: valid UTF-8, with no control
// characters, and at most MaxTextBytes long.
func Clean(text string) string {
	plain := len(text) <= MaxTextBytes
	for i := 0; plain && i < len(text); i++ {
		plain = ' ' <= text[i] && text[i] <= '~'
	}
	if plain {
		return text
	}
	var clean strings.Builder
	for _, r := range text {
		if !unicode.IsGraphic(r) {
			r = utf8.RuneError
		}
		if clean.Len()+utf8.RuneLen(r) > MaxTextBytes {
			break
		}
		clean.WriteRune(r)
	}
	return clean.String()
}
