package extproc

import (
	"time"

	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"

	"github.com/ssetap/ssetap/internal/intake/arrival"
)

// accessLog learns when and why requests ended, and how their attempts went, which
// Envoy never tells an external processor.
type accessLog struct {
	accesslogv3.UnimplementedAccessLogServiceServer
	server *Server
}

const (
	// goAwayLead lets a draining tap's GOAWAY reach Envoy before the end of the log's stream does. Envoy then opens the
	// next one on the connection that gets its new requests.
	goAwayLead = 20 * time.Millisecond
	// strandedAfter is how long a connection has brought no request when its log is taken to be another tap's.
	strandedAfter = time.Second
)

func (a accessLog) StreamAccessLogs(logs accesslogv3.AccessLogService_StreamAccessLogsServer) error {
	// Envoy never ends this stream, so the handler must be free to return at shutdown.
	over := make(chan struct{})
	go func() {
		defer close(over)
		defer a.server.advice.logPanic()
		for a.takeBatch(logs) {
		}
	}()
	select {
	case <-over:
	case <-a.server.draining:
		time.Sleep(goAwayLead)
	}
	return logs.SendAndClose(&accesslogv3.StreamAccessLogsResponse{})
}

// takeBatch reports whether the stream is worth keeping. After failed health checks, Envoy sends its requests over a
// new connection, which may lead to another tap, and leaves the log on the old one. Ending it there makes it follow.
func (a accessLog) takeBatch(logs accesslogv3.AccessLogService_StreamAccessLogsServer) (keep bool) {
	batch, err := logs.Recv()
	if err != nil {
		return false
	}
	s := a.server
	now := s.clock.Now().At
	ends, known := 0, false
	for _, logged := range batch.GetHttpLogs().GetLogEntry() {
		switch logged.GetCommonProperties().GetAccessLogType() {
		case datav3.AccessLogType_UpstreamEnd:
			s.attempts.add(logged)
		case datav3.AccessLogType_DownstreamEnd, datav3.AccessLogType_NotSet:
			// The request goes on after a redirect.
			if entry := newLogEntry(logged, now); entry.reason != internalRedirect {
				ends++
				known = s.calls.log(entry) || known
			}
		}
	}
	return ends == 0 || known || now-arrival.LastOpened(logs.Context()) < strandedAfter
}
