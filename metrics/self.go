package metrics

import (
	"runtime"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/series"
)

// selfMetrics are about the tap. Their label sets are never released, and so never expire.
type selfMetrics struct {
	set                                   *series.Set
	entryDelay, pauses, paused, limitHits *series.Family
}

func newSelfMetrics(store *series.Store, version string) *selfMetrics {
	t := table{store.Table(nil)}
	m := &selfMetrics{
		entryDelay: t.latency("entry_delay_seconds",
			"Time from a request's arrival in Envoy to the tap's hearing of it."),
		pauses: t.counter("pauses_total", "{pause}", single, "Times that the tap did not run for 45 ms or more."),
		paused: t.counter("paused_seconds_total", "s", single, "The total length of the tap's pauses."),
		limitHits: t.counter("limit_hits_total", "{hit}", by("limit", telemetry.Limits),
			"Times that a limit made the tap observe or report less."),
	}
	m.set, _ = t.Acquire()

	builds := table{store.Table(nil, "version", "goversion")}
	info := builds.gauge("build_info", "", single, "Always 1; the labels tell the build.")
	build, _ := builds.Acquire(version, runtime.Version())
	info.Number(build, "").Add(1)
	return m
}
