// Package extproc serves Envoy's external processing and access log services, and turns their messages
// into measurements. It is part of the ssetap command, not a library.
package extproc

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	"github.com/ssetap/ssetap/internal/slo"
	"github.com/ssetap/ssetap/internal/tap/label"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// Static windows spare the pings with which gRPC would size them.
	streamWindow     = 256 << 10
	connectionWindow = 16 << 20
	maxMessageBytes  = 32 << 20
)

// Config is what a Server needs. Every limit must be positive.
type Config struct {
	Sink telemetry.Sink
	Log  *slog.Logger
	TLS  *tls.Config // Nil for plaintext.

	Labels                 []label.Label
	SkipHeaders            []string // In lower case.
	StallAfter, CloseDelay time.Duration
	Timelines              bool
	Fields                 []label.Label
	Objectives             slo.Objectives

	MaxStreams, MaxFrameBytes int
	MaxHeldBytes              int64
	MaxBodyRate               int64 // Bytes a second, over all streams.
	MaxMemory                 int64 // Live heap and stacks.
}

// Server is the tap's gRPC side.
type Server struct {
	config Config
	grpc   *grpc.Server
	health *health.Server
	clock  *clock
	calls  registry
	limits limits
	advice advice

	stopping     chan struct{} // Closed when Shutdown begins.
	stopOnce     sync.Once
	stopWatchdog func()
}

// NewServer returns a Server, which must be shut down.
func NewServer(config Config) *Server {
	s := &Server{config: config, health: health.NewServer(), clock: newClock(config.Sink.Paused), stopping: make(chan struct{})}
	s.limits.init(&s.config)
	s.advice.init(&s.config)

	options := []grpc.ServerOption{
		grpc.ForceServerCodecV2(newCodec()),
		grpc.StaticStreamWindowSize(streamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.WaitForHandlers(false),
		// Envoy pings every second to notice a frozen tap. By default gRPC would hang up on that.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Millisecond, PermitWithoutStream: true}),
		// And this frees the streams of an Envoy whose machine has gone.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 30 * time.Second}),
	}
	if config.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(config.TLS)))
	}
	s.grpc = grpc.NewServer(options...)

	processor := extprocv3.ExternalProcessor_ServiceDesc
	processor.Streams = []grpc.StreamDesc{{StreamName: "Process", Handler: s.process, ServerStreams: true, ClientStreams: true}}
	s.grpc.RegisterService(&processor, nil)
	accesslogv3.RegisterAccessLogServiceServer(s.grpc, accessLog{server: s})
	healthv1.RegisterHealthServer(s.grpc, s.health)
	s.health.SetServingStatus(processor.ServiceName, healthv1.HealthCheckResponse_SERVING)

	s.stopWatchdog = s.startWatchdog()
	return s
}

// Serve accepts Envoy's connections until Shutdown.
func (s *Server) Serve(l net.Listener) error {
	if err := s.grpc.Serve(listener{l, s.clock}); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Ready tells whether the Server takes new requests. gRPC health says the same.
func (s *Server) Ready() bool {
	select {
	case <-s.stopping:
		return false
	default:
		return true
	}
}

// Shutdown releases every open request, whose response goes on unobserved, and waits until each has
// been reported. When ctx ends first, it cuts the connections instead.
func (s *Server) Shutdown(ctx context.Context) {
	s.stopOnce.Do(func() { close(s.stopping) })
	s.health.Shutdown()
	for _, c := range s.calls.list(nil) {
		c.release(record.Shutdown)
	}
	stopped := make(chan struct{})
	go func() {
		s.grpc.GracefulStop()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-ctx.Done():
		// Stop waits for GracefulStop, which waits for handlers; a stuck one must not hold up the exit.
		go s.grpc.Stop()
		select {
		case <-stopped:
		case <-time.After(2 * connectionGrace):
		}
	}
	s.stopWatchdog()
}

// Requests returns how many requests are open.
func (s *Server) Requests() int { return s.calls.len() }

// Open describes the requests that have not ended, but for any that are being worked on this instant.
func (s *Server) Open() []telemetry.Open {
	var open []telemetry.Open
	now := s.clock.now()
	for _, c := range s.calls.list(nil) {
		if !c.mu.TryLock() {
			continue
		}
		if c.watch != nil && !c.ended {
			r := &c.request
			o := telemetry.Open{RequestID: r.RequestID, Route: r.Route, Upstream: r.Upstream, Age: now.At - c.start.At, Waiting: c.tracker == nil}
			if c.tracker != nil {
				o.Progress = c.tracker.Progress()
			}
			open = append(open, o)
		}
		c.mu.Unlock()
	}
	return open
}
