// Package record holds ssetap's account of one request, judges it, and reads stored ones.
//
// `ssetap serve --records` writes one Record a line as JSON, and package llm returns one. Later releases may add
// fields and values, and do not change these. The package needs only the standard library.
package record

import (
	"slices"
	"time"
)

// Version is the format version of a Record.
const Version = 1

// Record is all that is known of one request. Times are in seconds from its start, and what could not be measured is
// nil. It holds no prompt, output, error message or credential.
type Record struct {
	Version int `json:"version"`
	// Kind is empty for a request's own record.
	Kind Kind `json:"kind,omitempty"`
	// Side is empty for what the client got.
	Side Side `json:"side,omitempty"`
	// State is how the request went, and SLO the verdict of the operator's objectives. Judge gives both.
	State State   `json:"state,omitempty"`
	SLO   Verdict `json:"slo,omitempty"`

	RequestID string    `json:"request_id,omitempty"`
	TraceID   string    `json:"trace_id,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Route     string    `json:"route,omitempty"`
	Cluster   string    `json:"cluster,omitempty"`
	// Upstream is the address of the replica that was asked.
	Upstream string `json:"upstream,omitempty"`
	// Labels and Fields are the operator's, by name. Only Labels reach the metrics.
	Labels map[string]string `json:"labels,omitempty"`
	Fields map[string]string `json:"fields,omitempty"`
	Status int               `json:"status,omitempty"`
	// NotModel reports that neither the request nor the response was that of a model's API.
	NotModel bool `json:"not_model,omitempty"`

	// Transport is empty for HTTP. Turn counts a socket's answers from 1, and CloseCode is that of its close frame.
	Transport Transport `json:"transport,omitempty"`
	Turn      int       `json:"turn,omitempty"`
	CloseCode int       `json:"close_code,omitempty"`

	// RequestModel is the model that the client asked for. StreamRequested is nil if the request was not read.
	RequestModel    string `json:"request_model,omitempty"`
	StreamRequested *bool  `json:"stream_requested,omitempty"`

	// Dialect names the API whose events the body held, such as "openai_chat".
	Dialect string `json:"dialect,omitempty"`
	// Model is the one that answered.
	Model string `json:"model,omitempty"`
	// A Record has either an Outcome, or the reason why it was Skipped.
	Outcome   Outcome `json:"outcome,omitempty"`
	Skipped   Skip    `json:"skipped,omitempty"`
	ErrorType string  `json:"error_type,omitempty"`
	// Buffered reports that the response is a model's answer that did not stream. It has an Outcome, and no frames.
	Buffered bool `json:"buffered,omitempty"`
	// FinishReason is as the wire had it, and Finish is its name in every dialect.
	FinishReason string `json:"finish_reason,omitempty"`
	Finish       Finish `json:"finish,omitempty"`
	AbortCause   Cause  `json:"abort_cause,omitempty"`
	// ErrorSource tells who made an HTTP error. GatewayReason is Envoy's name for why it answered or ended the
	// request itself, such as "no_healthy_upstream".
	ErrorSource   Source `json:"error_source,omitempty"`
	GatewayReason string `json:"gateway_reason,omitempty"`
	// LogKey is only in stored files that have cause lines. The CauseLine with the same key completes the Record.
	LogKey string `json:"log_key,omitempty"`

	// Attempts is how often the gateway tried, or 0 if it tried once. FailedAttempts are the first five of those that
	// another attempt followed.
	Attempts       int       `json:"attempts,omitempty"`
	FailedAttempts []Attempt `json:"failed_attempts,omitempty"`

	// Chunks and Bytes count the body as it arrived, before decompression.
	Chunks          int64 `json:"chunks"`
	Bytes           int64 `json:"bytes"`
	Frames          int64 `json:"frames"`
	OutputFrames    int64 `json:"output_frames"`
	Keepalives      int64 `json:"keepalives"`
	SplitFrames     int64 `json:"split_frames"`
	CoalescedFrames int64 `json:"coalesced_frames"`
	// Stalls includes StallsBeforeOutput, which began before the first output.
	Stalls             int64 `json:"stalls,omitempty"`
	StallsBeforeOutput int64 `json:"stalls_before_output,omitempty"`

	Malformed map[Reason]int64       `json:"malformed,omitzero"`
	Defects   map[Defect]int64       `json:"defects,omitzero"`
	Irregular map[Irregularity]int64 `json:"irregular,omitzero"`
	Evidence  []Evidence             `json:"evidence,omitempty"`

	InputTokens  *int64 `json:"input_tokens,omitempty"`
	OutputTokens *int64 `json:"output_tokens,omitempty"`
	// These are parts of InputTokens: those read from a prompt cache, those written to one, and those of sound.
	CachedInputTokens *int64 `json:"cached_input_tokens,omitempty"`
	CacheWriteTokens  *int64 `json:"cache_write_tokens,omitempty"`
	InputAudioTokens  *int64 `json:"input_audio_tokens,omitempty"`
	// These are parts of OutputTokens.
	ReasoningTokens   *int64 `json:"reasoning_tokens,omitempty"`
	OutputAudioTokens *int64 `json:"output_audio_tokens,omitempty"`

	AudioDuration *float64 `json:"audio_duration_s,omitempty"`
	// ServerPrefill is the time that the server says it took to read the prompt.
	ServerPrefill *float64 `json:"server_prefill_s,omitempty"`

	Times
}

// Times are the parts of a Record that depend on the observer's clock.
type Times struct {
	Headers *float64 `json:"headers_s,omitempty"`
	// Wait is how long a request waited for an HTTP error, or until it was abandoned with no response.
	Wait       *float64 `json:"wait_s,omitempty"`
	FirstFrame *float64 `json:"first_frame_s,omitempty"`
	// FirstOutput is the time to first token (TTFT), and FirstAnswer that to the first output that is not reasoning.
	FirstOutput *float64 `json:"first_output_s,omitempty"`
	FirstAnswer *float64 `json:"first_answer_s,omitempty"`
	LastOutput  *float64 `json:"last_output_s,omitempty"`
	// Duration ends at the last frame.
	Duration           *float64 `json:"duration_s,omitempty"`
	InterFrameMean     *float64 `json:"inter_frame_mean_s,omitempty"`
	InterFrameMax      *float64 `json:"inter_frame_max_s,omitempty"`
	InterOutputMean    *float64 `json:"inter_output_mean_s,omitempty"`
	InterOutputMax     *float64 `json:"inter_output_max_s,omitempty"`
	TimePerOutputToken *float64 `json:"time_per_output_token_s,omitempty"`
	// FinalSilence is from the last frame to the end of an aborted or truncated stream.
	FinalSilence  *float64 `json:"final_silence_s,omitempty"`
	FirstAudio    *float64 `json:"first_audio_s,omitempty"`
	AudioRTF      *float64 `json:"audio_rtf,omitempty"`
	AudioUnderrun *float64 `json:"audio_underrun_s,omitempty"`
	// RetryWait is from the start of the first attempt to the start of the last.
	RetryWait *float64 `json:"retry_wait_s,omitempty"`
	// Burst reports that nearly all the output came at once, as it does through a proxy that buffers.
	Burst bool `json:"burst,omitempty"`

	// EnvoyClock reports that the times are from Envoy's stamps, which no delay of the tap distorts.
	EnvoyClock bool `json:"envoy_clock,omitempty"`
	// EntryDelay is from the request's arrival in Envoy to the start.
	EntryDelay *float64 `json:"entry_delay_s,omitempty"`
	// GatewayDelay, on the backend's side, is the time that the request spent in the gateway's filters.
	GatewayDelay *float64 `json:"gateway_delay_s,omitempty"`
	// TapPause is the longest time of 100 ms or more for which the tap did not run.
	TapPause *float64 `json:"tap_pause_s,omitempty"`
	// Uncertain holds the JSON names of the times that may be distorted: by such a pause, or because nothing told
	// when the request ended.
	Uncertain []string `json:"uncertain,omitempty"`
}

// Attempt is one try of an upstream that the gateway gave up on. It has a Status or a Cause.
type Attempt struct {
	Upstream string  `json:"upstream,omitempty"`
	Status   int     `json:"status,omitempty"`
	Cause    Cause   `json:"cause,omitempty"`
	Duration float64 `json:"duration_s"`
}

// Evidence describes a malformed frame or a defect without any of its text. Offsets count decoded bytes.
type Evidence struct {
	// Reason is a Reason or a Defect.
	Reason string `json:"reason"`
	// Frame counts from 1. Damage that is no frame has the number of the frame after it.
	Frame  int64 `json:"frame"`
	Offset int64 `json:"offset"`
	Bytes  int64 `json:"bytes"`
	// ChunkBoundaries are where the last 32 chunks began within the frame, from its first byte.
	ChunkBoundaries []int64 `json:"chunk_boundaries"`
	// Shape is the frame with x for each letter, 0 for each digit, and U+FFFD for each byte that is not UTF-8.
	// Only the keys that its dialect defines can be read.
	Shape string `json:"shape"`
}

// MalformedFrames returns the number of malformed frames, whatever their reason.
func (r *Record) MalformedFrames() int64 {
	var sum int64
	for _, count := range r.Malformed {
		sum += count
	}
	return sum
}

// Damaged reports whether the stream had a malformed frame or a defect.
func (r *Record) Damaged() bool { return r.MalformedFrames() > 0 || len(r.Defects) > 0 }

// Healthy reports whether the answer was whole and undamaged, however slow it was.
func (r *Record) Healthy() bool {
	state, _ := Judge(r, nil)
	return r.Outcome == Complete && (state == OK || state == Slow)
}

// IsFeed reports whether the stream was not a model's answer, and so may rightly fall silent.
func (r *Record) IsFeed() bool { return r.Dialect == "generic" || r.Dialect == "jsonrpc" }

// IsUncertain reports whether the time with this JSON name may be distorted.
func (t *Times) IsUncertain(name string) bool { return slices.Contains(t.Uncertain, name) }
