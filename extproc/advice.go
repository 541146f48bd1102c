package extproc

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/ssetap/ssetap/internal/telemetry/label"
)

// What the log says, once each, about Envoy's configuration.
const (
	adviceDuplex = "Envoy uses FULL_DUPLEX_STREAMED, in which it cannot fail open: if ssetap stops, bodies are cut. " +
		"Set processing_mode.response_body_mode to STREAMED, and request_body_mode to NONE"
	adviceBodyMode = "Envoy buffers or withholds response bodies, so streams are skipped as unsupported_mode. " +
		"Set processing_mode.response_body_mode to STREAMED"
	adviceNoResponseHeaders = "Envoy skips response headers, so responses are skipped as unsupported_mode. " +
		"Set processing_mode.response_header_mode to SEND"
	adviceInlineRequestBody = "Envoy sends request bodies inline, which strips their content-length and can hang " +
		"WebSockets. Set processing_mode.request_body_mode to NONE, or observability_mode to true"
	adviceRequestTrailers = "Envoy sends request trailers, which ssetap ignores. " +
		"Set processing_mode.request_trailer_mode to SKIP"
	adviceNoStatus = "response headers arrive without :status, so HTTP errors go unnoticed. " +
		"Add it to forward_rules.allowed_headers"
	adviceCredentials = "Envoy sends credential headers, which ssetap ignores. " +
		"Keep them from it with forward_rules.allowed_headers"
	adviceEncoding = "a stream has a content encoding other than one of gzip, deflate, br and zstd, " +
		"so it is skipped as unsupported_encoding"
	hintBodyMode = "streams on one route keep closing with headers and no body, and are counted as aborted. " +
		"If their clients do get a body, Envoy withholds it from ssetap. " +
		"Set processing_mode.response_body_mode to STREAMED"
)

// maxPanicsLogged keeps a bug that every request meets from flooding the log.
const maxPanicsLogged = 10

// advice explains each kind of trouble once. Its texts never come from the wire, so they are few.
type advice struct {
	config     *Config
	given      sync.Map
	labelsSeen []atomic.Bool
	panics     atomic.Int64
	bodies     bodies
	objectives unusedObjectives
}

func (a *advice) init(config *Config) {
	a.config, a.labelsSeen = config, make([]atomic.Bool, len(config.Labels))
}

func (a *advice) once(text string) {
	if _, given := a.given.LoadOrStore(text, true); !given {
		a.config.Log.Warn(text)
	}
}

// logPanic, when deferred, ends a panic and logs it.
func (a *advice) logPanic() {
	if cause := recover(); cause != nil {
		a.panicked(cause)
	}
}

// panicked must be called while the panic is being recovered, so that the stack shows where it began.
func (a *advice) panicked(cause any) {
	if a.panics.Add(1) > maxPanicsLogged {
		return
	}
	// Only the runtime's own messages are logged, since they cannot quote a body.
	what := fmt.Sprintf("%T", cause)
	if err, ok := cause.(runtime.Error); ok {
		what = err.Error()
	}
	a.config.Log.Error("a bug in ssetap cost one request's telemetry", "panic", what, "stack", string(debug.Stack()))
}

// checkLabels takes a stream's label values, and tells of those that no stream has had.
func (a *advice) checkLabels(values []string) {
	for i, l := range a.config.Labels {
		if a.labelsSeen[i].Swap(true) || values[i] != "" {
			continue
		}
		where := "forward_rules.allowed_headers"
		if l.source.Source == label.Attribute {
			where = "request_attributes or response_attributes"
		}
		const text = "--label %s is empty, since %s has not arrived. If it should have, add it to %s in Envoy"
		a.once(fmt.Sprintf(text, l.Name, l.source.Key, where))
	}
}
