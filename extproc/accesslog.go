package extproc

import (
	"cmp"

	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// accessLog learns why requests ended, which Envoy never tells an external processor.
type accessLog struct {
	accesslogv3.UnimplementedAccessLogServiceServer
	server *Server
}

func (a accessLog) StreamAccessLogs(logs accesslogv3.AccessLogService_StreamAccessLogsServer) error {
	// Envoy never ends this stream, so the handler must be free to return at shutdown.
	broken := make(chan struct{})
	go func() {
		defer close(broken)
		for {
			batch, err := logs.Recv()
			if err != nil {
				return
			}
			for _, entry := range batch.GetHttpLogs().GetLogEntry() {
				a.take(entry)
			}
		}
	}()
	select {
	case <-broken:
	case <-a.server.stopping:
	}
	return logs.SendAndClose(&accesslogv3.StreamAccessLogsResponse{})
}

func (a accessLog) take(logged *datav3.HTTPAccessLogEntry) {
	defer a.server.advice.logPanic()
	kind := logged.GetCommonProperties().GetAccessLogType()
	if kind != datav3.AccessLogType_NotSet && kind != datav3.AccessLogType_DownstreamEnd {
		return // The request is still running.
	}
	entry := newLogEntry(logged)
	if a.server.calls.log(entry) {
		a.server.reportUnclaimed(entry)
	}
}

// reportUnclaimed reports an entry whose request this tap did not observe. Each of Envoy's workers sends all its
// entries to one tap of the cluster, and spreads its requests over all of them.
func (s *Server) reportUnclaimed(entry *logEntry) {
	mayBeStream := entry.status == 0 || entry.modelPath || entry.eventStream
	// Without these attributes no call has a key, so every entry would look like another tap's.
	if entry.cause == "" || !mayBeStream || s.keyless.Load() {
		return
	}
	r := request{id: entry.requestID, status: entry.status, values: make([]string, len(s.sources))}
	r.setAttributes(s.sources, entry.attribute)

	line := telemetry.Ended{LabelValues: r.labelValues(&s.config)}
	r.describe(&line.Record, &s.config)
	entry.explain(&line.Record)
	line.Kind, line.LogKey, line.StartedAt = record.CauseLine, entry.key.String(), entry.arrived
	line.AbortCause = cmp.Or(line.AbortCause, record.OtherCause)
	s.callback.add(&line.Record)
}
