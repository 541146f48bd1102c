// Package extproc serves Envoy's external processing and access log services, and turns their messages into
// measurements and records. It never changes a message, and it stops observing a response rather than delay it.
//
// Package envoy holds the configuration with which Envoy calls it.
package extproc

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/intake/arrival"
	"github.com/ssetap/ssetap/internal/intake/clock"
	"github.com/ssetap/ssetap/internal/intake/shed"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	connectionWindow = 16 << 20
	maxMessageBytes  = 32 << 20
)

// Server is the tap's gRPC side.
type Server struct {
	config Config
	// sources are the Config's Labels and then its Fields.
	sources []Label
	// sink is nil if the Config has none.
	sink    telemetry.Sink
	options exchange.Options

	grpc     *grpc.Server
	clock    *clock.Clock
	arrivals *arrival.Timer
	budget   *shed.Budget
	calls    registry
	attempts attemptLog
	fast     fastKinds
	advice   advice
	callback *callback

	// working counts the calls that have not been reported, which may outlast their handlers.
	working sync.WaitGroup
	// draining is closed when Drain or Shutdown begins, and stopping when Shutdown does.
	draining, stopping chan struct{}
	// drained is closed when no connection and no call is left.
	drained             chan struct{}
	drainOnce, stopOnce sync.Once
	stopWatchdog        func()
}

// NewServer returns a Server, which must be shut down.
func NewServer(config Config) *Server {
	config = config.withDefaults()
	s := &Server{
		config:  config,
		sources: slices.Concat(config.Labels, config.Fields),
		options: exchange.Options{
			Objectives: config.Objectives, IgnoreDefects: config.IgnoreDefects, NoBuffered: config.NoBuffered,
			MaxFrameBytes: config.MaxFrameBytes, StallAfter: config.StallAfter,
		},
		budget: shed.New(shed.Limits{
			Streams: config.MaxStreams, HeldBytes: config.MaxHeldBytes, BodyRate: config.MaxBodyRate,
			Memory: config.MaxMemory,
		}),
		draining: make(chan struct{}), stopping: make(chan struct{}), drained: make(chan struct{}),
	}
	if config.Sink != nil {
		s.sink = telemetry.SinkOf(config.Sink)
	}
	s.options.Sink, s.options.OnEnd = s.sink, s.ended
	if viewer, views := s.sink.(telemetry.Viewer); views {
		s.options.Timelines = true
		viewer.View(s.open)
	}
	s.clock = clock.New(s.paused)
	s.arrivals = arrival.NewTimer(s.clock)
	s.advice.init(&s.config)
	s.callback = startCallback(s)

	s.grpc = grpc.NewServer(s.grpcOptions()...)
	processor := extprocv3.ExternalProcessor_ServiceDesc
	processor.Streams = []grpc.StreamDesc{
		{StreamName: "Process", Handler: s.process, ServerStreams: true, ClientStreams: true},
	}
	s.grpc.RegisterService(&processor, nil)
	accesslogv3.RegisterAccessLogServiceServer(s.grpc, accessLog{server: s})
	// It never says NOT_SERVING, which would make Envoy shun every tap that shares this one's address.
	checks := health.NewServer()
	healthv1.RegisterHealthServer(s.grpc, checks)
	checks.SetServingStatus(processor.ServiceName, healthv1.HealthCheckResponse_SERVING)

	s.stopWatchdog = s.startWatchdog()
	return s
}

func (s *Server) grpcOptions() []grpc.ServerOption {
	security := insecure.NewCredentials()
	if s.config.TLS != nil {
		security = credentials.NewTLS(s.config.TLS)
	}
	return append(s.arrivals.ServerOptions(extprocv3.ExternalProcessor_Process_FullMethodName, security),
		grpc.ForceServerCodecV2(newCodec()),
		// Static windows spare the pings with which gRPC would size them.
		grpc.StaticStreamWindowSize(shed.StreamWindow),
		grpc.StaticConnWindowSize(connectionWindow),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.WaitForHandlers(false),
		// Envoy pings every second to notice a frozen tap. By default gRPC would hang up on that.
		grpc.KeepaliveEnforcementPolicy(
			keepalive.EnforcementPolicy{MinTime: time.Millisecond, PermitWithoutStream: true}),
		// The tap's own pings free the streams of an Envoy whose machine has gone.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: 30 * time.Second, Timeout: 30 * time.Second}),
	)
}

// Serve accepts Envoy's connections until Shutdown.
func (s *Server) Serve(l net.Listener) error {
	if err := s.grpc.Serve(l); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Ready reports whether the Server takes new connections.
func (s *Server) Ready() bool { return !isClosed(s.draining) }

func isClosed(signal chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Drain makes Envoy send its new requests and its access log to another tap, and goes on observing the open requests.
// It returns when they have ended, or ctx has. Shutdown must follow.
func (s *Server) Drain(ctx context.Context) {
	s.beginDraining()
	select {
	case <-s.drained:
	case <-ctx.Done():
	}
}

func (s *Server) beginDraining() {
	s.drainOnce.Do(func() {
		close(s.draining)
		go func() {
			s.grpc.GracefulStop()
			s.working.Wait()
			close(s.drained)
		}()
	})
}

// Shutdown releases every open request, whose response goes on unobserved, and waits until each has
// been reported. When ctx ends first, it cuts the connections instead.
func (s *Server) Shutdown(ctx context.Context) {
	if s.arrivals.Flush() {
		time.Sleep(clock.Heartbeat) // What was gathered may end responses, which then need no release.
	}
	s.stopOnce.Do(func() { close(s.stopping) })
	for _, c := range s.calls.list(nil) {
		c.release(record.Shutdown)
	}
	s.Drain(ctx)
	if !isClosed(s.drained) {
		// Stop waits for the handlers, and one that is stuck in full duplex must not hold up the exit.
		go s.grpc.Stop()
		select {
		case <-s.drained:
		case <-time.After(2 * connectionGrace):
		}
	}
	s.stopWatchdog()
	s.callback.close(ctx)
}

// Requests returns how many requests are open.
func (s *Server) Requests() int { return s.calls.len() }

// open describes the clients' requests that have not ended, but for any that are being worked on this instant.
func (s *Server) open() []telemetry.Open {
	var open []telemetry.Open
	now := s.clock.Now()
	for _, c := range s.calls.list(nil) {
		if c.side == record.Backend || !c.mu.TryLock() {
			continue
		}
		if c.begun && c.state != ended {
			open = c.exchange.AppendOpen(open, c.timeline.since(now))
		}
		c.mu.Unlock()
	}
	return open
}

// ended takes each request that an exchange reports.
func (s *Server) ended(e *telemetry.Ended) {
	if !e.Unrecorded {
		s.callback.add(&e.Record)
		s.advice.checkObjectives(&e.Record)
	}
}

func (s *Server) paused(length time.Duration) {
	if s.sink != nil {
		s.sink.Paused(length)
	}
}

// hit counts a limit, and explains it the first time.
func (s *Server) hit(limit telemetry.Limit) {
	if s.sink != nil {
		s.sink.LimitHit(limit)
	}
	s.advice.once("observation was shed at the limit " + string(limit) +
		"; traffic is unaffected, and ssetap_limit_hits_total counts each time")
}
