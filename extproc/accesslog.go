package extproc

import (
	"time"

	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"
)

// accessLog learns when and why requests ended, and how their attempts went, which
// Envoy never tells an external processor.
type accessLog struct {
	accesslogv3.UnimplementedAccessLogServiceServer
	server *Server
}

// goAwayLead lets a draining tap's GOAWAY reach Envoy before the end of the log's stream does. Envoy then opens the next
// one on the connection that gets its new requests.
const goAwayLead = 20 * time.Millisecond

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
	case <-a.server.draining:
		time.Sleep(goAwayLead)
	}
	return logs.SendAndClose(&accesslogv3.StreamAccessLogsResponse{})
}

func (a accessLog) take(logged *datav3.HTTPAccessLogEntry) {
	defer a.server.advice.logPanic()
	s := a.server
	switch logged.GetCommonProperties().GetAccessLogType() {
	case datav3.AccessLogType_UpstreamEnd:
		s.attempts.add(logged)
	case datav3.AccessLogType_DownstreamEnd, datav3.AccessLogType_NotSet:
		// The request goes on after a redirect.
		if entry := newLogEntry(logged, s.clock.Now().At); entry.reason != internalRedirect {
			s.calls.log(entry)
		}
	}
}
