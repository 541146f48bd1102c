package extproc

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/tap/label"
)

// What the log says, once each, about Envoy's configuration.
const (
	adviceDuplex = "Envoy uses FULL_DUPLEX_STREAMED, in which it cannot fail open: if ssetap stops, bodies are cut. " +
		"Set processing_mode.response_body_mode to STREAMED and request_body_mode to NONE"
	adviceBodyMode = "Envoy buffers or withholds response bodies, so streams are skipped as unsupported_mode. " +
		"Set processing_mode.response_body_mode to STREAMED"
	adviceNoResponseHeaders = "Envoy skips response headers, so responses are skipped as unsupported_mode. " +
		"Set processing_mode.response_header_mode to SEND"
	adviceRequestBody     = "Envoy sends request bodies, which ssetap ignores. Set processing_mode.request_body_mode to NONE"
	adviceRequestTrailers = "Envoy sends request trailers, which ssetap ignores. Set processing_mode.request_trailer_mode to SKIP"
	adviceNoStatus        = "response headers arrive without :status, so HTTP errors go unnoticed. Add it to forward_rules.allowed_headers"
	adviceCredentials     = "Envoy sends credential headers, which ssetap ignores. Keep them from it with forward_rules.allowed_headers"
	adviceEncoding        = "a stream has a content encoding other than one of gzip, deflate, br and zstd, so it is skipped as unsupported_encoding"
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
}

func (a *advice) init(config *Config) {
	a.config, a.labelsSeen = config, make([]atomic.Bool, len(config.Labels))
}

func (a *advice) once(text string) {
	if _, given := a.given.LoadOrStore(text, true); !given {
		a.config.Log.Warn(text)
	}
}

func (a *advice) panicked(what string, stack []byte) {
	if a.panics.Add(1) <= maxPanicsLogged {
		a.config.Log.Error("a bug in ssetap cost one request's telemetry", "panic", what, "stack", string(stack))
	}
}

// checkLabels takes a stream's label values, and tells of those that no stream has had.
func (a *advice) checkLabels(values []string) {
	for i, l := range a.config.Labels {
		if a.labelsSeen[i].Swap(true) || values[i] != "" {
			continue
		}
		where := "forward_rules.allowed_headers"
		if l.Source == label.Attribute {
			where = "request_attributes or response_attributes"
		}
		a.once(fmt.Sprintf("--label %s is empty, since %s has not arrived. If it should have, add it to %s in Envoy", l.Name, l.Key, where))
	}
}

const (
	// A route's bodies are taken to be withheld when this many streams in a row closed without one,
	// and it has sent none for bodyMemory.
	bodilessStreams = 5
	bodyMemory      = 10 * time.Minute
	maxRoutes       = 256
)

// bodies notices a route whose body mode is not STREAMED. When observing, Envoy does not tell its mode,
// and each such stream looks like an early abort.
type bodies struct {
	mu     sync.Mutex
	routes map[string]routeBodies
}

type routeBodies struct {
	lastBody time.Duration
	bodiless int
}

func (b *bodies) seen(route string, now time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.set(route, routeBodies{lastBody: now})
}

// withheld takes a stream that closed without a body, and tells whether that is the route's pattern.
func (b *bodies) withheld(route string, now time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.routes[route]
	r.bodiless++
	b.set(route, r)
	return r.bodiless >= bodilessStreams && now-r.lastBody > bodyMemory
}

func (b *bodies) set(route string, r routeBodies) {
	if b.routes == nil {
		b.routes = map[string]routeBodies{}
	}
	if _, known := b.routes[route]; known || len(b.routes) < maxRoutes {
		b.routes[route] = r
	}
}
