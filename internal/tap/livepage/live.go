// Package livepage serves a page that shows whether traffic is healthy now, the open requests, and recent ones.
package livepage

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

//go:embed assets
var assets embed.FS

// Page is a telemetry.Viewer that passes everything on, and remembers the requests that have ended.
type Page struct {
	telemetry.Sink
	objectives record.Objectives
	history    *history
	open       func() []telemetry.Open
}

// New returns a Page in front of sink. The objectives are the tap's, and tell when an open request hangs.
func New(sink telemetry.Sink, objectives ...record.Objective) *Page {
	return &Page{sink, objectives, newHistory(time.Now()), func() []telemetry.Open { return nil }}
}

// View takes what describes the requests that have not ended. It must come before the page is served.
func (p *Page) View(open func() []telemetry.Open) { p.open = open }

// Begin follows a request.
func (p *Page) Begin(r telemetry.Request) telemetry.Watch { return &watch{p.Sink.Begin(r), p.history} }

type watch struct {
	telemetry.Watch
	history *history
}

func (w *watch) End(e telemetry.Ended) {
	w.Watch.End(e)
	if !e.Unrecorded {
		w.history.keep(&e, time.Now())
	}
}

// Handler serves the page.
func (p *Page) Handler() http.Handler {
	files, _ := fs.Sub(assets, "assets") // The name is valid.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /live.json", func(w http.ResponseWriter, r *http.Request) {
		q, err := parseQuery(r.URL.Query())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(p.view(q, time.Now())) // It fails only if the browser has left.
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}
