package server

import (
	"fmt"
	"net/http"
	"net/http/pprof"
)

func (t *tap) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", t.sink.Load().Handler())
	mux.HandleFunc("GET /-/healthy", text("ssetap is running."))
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, r *http.Request) {
		if t.extproc.Ready() {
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

// debugHandler serves pprof, and the live page for every other path.
func (t *tap) debugHandler(page http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", t.busy(page))
	mux.Handle("/debug/pprof/", t.busy(http.HandlerFunc(pprof.Index)))
	// These mostly wait, and must see the process as it usually runs.
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	return mux
}

func (t *tap) busy(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer t.governor.Busy()()
		handler.ServeHTTP(w, r)
	}
}
