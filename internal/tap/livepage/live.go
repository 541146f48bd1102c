// Package livepage serves a page that shows the open streams, and the recent slow or damaged ones.
package livepage

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// slowAfter is the time to first output, or the gap, from which a stream counts as slow.
	slowAfter = 1.0
	// maxRecent limits each list of ended streams, so that one kind cannot push out another.
	maxRecent, maxHealthy = 30, 3
)

//go:embed assets
var assets embed.FS

type kind int

const (
	damaged kind = iota
	refused
	slow
	healthy
	kinds
)

// Page is a telemetry.Sink that passes everything on, and remembers a few ended streams.
type Page struct {
	telemetry.Sink

	mu     sync.Mutex
	serial int64
	recent [kinds][]ended // Oldest first.
}

type ended struct {
	serial int64
	result observe.Result
	length time.Duration
}

// New returns a Page in front of sink.
func New(sink telemetry.Sink) *Page { return &Page{Sink: sink} }

// Begin follows a request.
func (p *Page) Begin(r telemetry.Request) telemetry.Watch { return &watch{p.Sink.Begin(r), p} }

type watch struct {
	telemetry.Watch
	page *Page
}

func (w *watch) End(e telemetry.Ended) {
	w.Watch.End(e)
	if !e.Unrecorded {
		w.page.keep(&e)
	}
}

func (p *Page) keep(r *telemetry.Ended) {
	k, limit := kindOf(&r.Record), maxRecent
	if k == healthy {
		limit = maxHealthy
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.serial++
	list := p.recent[k]
	p.recent[k] = append(list[max(0, len(list)-limit+1):], ended{p.serial, r.Result, r.Length})
}

func kindOf(r *record.Record) kind {
	isSlow := func(seconds *float64) bool { return seconds != nil && *seconds >= slowAfter }
	switch {
	case r.MalformedFrames() > 0, r.Outcome != "" && r.Outcome != record.Complete:
		return damaged
	case r.Skipped != "":
		return refused
	case r.Stalls > 0, !r.IsFeed() && (isSlow(r.FirstOutput) || isSlow(r.InterFrameMax)):
		return slow
	}
	return healthy
}

// Handler serves the page. Open describes the requests that have not ended.
func (p *Page) Handler(open func() []telemetry.Open) http.Handler {
	files, _ := fs.Sub(assets, "assets") // The name is valid.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /live.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(p.view(open())) // It fails only if the browser has left.
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}
