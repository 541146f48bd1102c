package record

// Kind tells a request's own record from the other lines that are stored with it.
type Kind string

// CauseLine is no request, and is only found in stored files. It tells why a request ended that another tap observed,
// and has neither an Outcome nor a Skip.
const CauseLine Kind = "cause"

// Side is where in a gateway's filter chain a response was observed.
type Side string

// Backend is the side behind the gateway's other filters, which sees the upstream's own bytes.
const Backend Side = "backend"

// Transport is what carried a request, if that was not plain HTTP.
type Transport string

// WebSocket marks a turn of a socket, or a socket that failed between its turns.
const WebSocket Transport = "websocket"

// Source is who made an HTTP error.
type Source string

// The sources.
const (
	FromUpstream Source = "upstream" // The backend answered with it.
	FromGateway  Source = "gateway"  // Envoy or one of its filters did.
)

// Outcome is how an answer ended.
type Outcome string

// The outcomes.
const (
	Complete  Outcome = "complete"  // The stream reached its end.
	Error     Outcome = "error"     // The body reported an error.
	NotSSE    Outcome = "not_sse"   // The body is labelled as a stream, but holds something else.
	Truncated Outcome = "truncated" // The body ended cleanly before the stream did.
	Aborted   Outcome = "aborted"   // The body never ended.
)

// Outcomes returns every Outcome.
func Outcomes() []Outcome { return []Outcome{Complete, Error, NotSSE, Truncated, Aborted} }

// Skip is why a request has no outcome.
type Skip string

// The skip reasons.
const (
	NotStream           Skip = "not_stream"           // The response is not a stream.
	Excluded            Skip = "excluded"             // The operator asked not to read it.
	HTTPError           Skip = "http_error"           // Its status is 400 or more.
	NoResponse          Skip = "no_response"          // The request ended before any response headers.
	UnsupportedEncoding Skip = "unsupported_encoding" // The body is compressed in an unknown way.
	UnsupportedMode     Skip = "unsupported_mode"     // Envoy is not set to stream the body to the tap.
	Capacity            Skip = "capacity"             // A limit was reached.
	Disconnected        Skip = "disconnected"         // Envoy stopped telling the tap.
	Shutdown            Skip = "shutdown"             // The tap stopped.
	Internal            Skip = "internal"             // The tap met a bug of its own.
)

// Skips returns every Skip.
func Skips() []Skip {
	return []Skip{
		NotStream, Excluded, HTTPError, NoResponse, UnsupportedEncoding, UnsupportedMode, Capacity, Disconnected,
		Shutdown, Internal,
	}
}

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

// Causes returns every Cause.
func Causes() []Cause {
	return []Cause{ClientLeft, UpstreamReset, RouteTimeout, IdleTimeout, MaxDuration, OtherCause, UnknownCause}
}

// Finish is why the model stopped, under one name for every dialect.
type Finish string

// The finishes.
const (
	FinishStop          Finish = "stop"
	FinishLength        Finish = "length"
	FinishToolCalls     Finish = "tool_calls"
	FinishContentFilter Finish = "content_filter"
	FinishError         Finish = "error"
	FinishOther         Finish = "other"
)

// Finishes returns every Finish.
func Finishes() []Finish {
	return []Finish{FinishStop, FinishLength, FinishToolCalls, FinishContentFilter, FinishError, FinishOther}
}
