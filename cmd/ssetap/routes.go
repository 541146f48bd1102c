package main

import (
	"fmt"
	"net/http"
	"net/http/pprof"

	"github.com/ssetap/ssetap/extproc"
)

func (t *tap) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", t.sink.Load().Handler())
	mux.HandleFunc("GET /-/healthy", text("ssetap is running."))
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, r *http.Request) {
		if t.server.Load().Ready() {
			text("ssetap is ready.")(w, r)
		} else {
			http.Error(w, "ssetap is stopping.", http.StatusServiceUnavailable)
		}
	})
	mux.HandleFunc("GET /{$}", text("ssetap serves /metrics, /-/healthy and /-/ready here."))
	return mux
}

func text(line string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, line) }
}

// debugHandler serves the live page and pprof, and changes config to feed the page.
func (t *tap) debugHandler(_ *extproc.Config) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", func(w http.ResponseWriter, r *http.Request) {
		defer t.governor.Busy()()
		pprof.Index(w, r)
	})
	// These mostly wait, and must see the process as it usually runs.
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	return mux
}
