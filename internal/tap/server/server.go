// Package server runs `ssetap serve`: it opens the listeners and the records, joins extproc to metrics, and stops
// them in order.
package server

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/extproc"
	"github.com/ssetap/ssetap/internal/tap/gotune"
	"github.com/ssetap/ssetap/internal/tap/livepage"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/linequeue"
	"github.com/ssetap/ssetap/internal/telemetry/otellog"
	"github.com/ssetap/ssetap/metrics"
)

const (
	maxLogBytes = 1 << 20
	// logFlush is how long the last log lines may hold up the exit.
	logFlush = 200 * time.Millisecond
)

// Config is what the flags say.
type Config struct {
	// Listen, MetricsListen and DebugListen are each HOST:PORT or unix:PATH. The last may be empty.
	Listen, MetricsListen, DebugListen string
	// Records is a file's name, "-" for Stdout, or empty for no records.
	Records                       string
	TLS                           TLSFiles
	DrainTimeout, ShutdownTimeout time.Duration
	Stdout, Stderr                io.Writer

	// Run completes these two with what they must share, such as the log and the names of the labels.
	Extproc extproc.Config
	Metrics metrics.Config
}

// tap is the running parts.
type tap struct {
	log      *slog.Logger
	governor *gotune.Governor
	sink     atomic.Pointer[metrics.Sink] // The log's goroutine reads it, and starts first.
	extproc  *extproc.Server
	debug    http.Handler // Nil without a DebugListen.
}

// Run serves until ctx ends or a listener fails.
func Run(ctx context.Context, config Config) error {
	signal.Ignore(syscall.SIGPIPE) // A log reader that goes away must not take the tap with it.
	// The parts run on through the drain, which begins when ctx ends.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()

	t := &tap{}
	logs := linequeue.New(config.Stderr, maxLogBytes, t.logLineLost)
	defer func() { _ = within(logFlush, logs.Close) }()
	t.log = slog.New(slog.NewTextHandler(logs, nil))

	listeners, err := listenAll(&config)
	defer listeners.close()
	if err != nil {
		return err
	}
	records, err := openRecords(config.Records, config.Stdout)
	if err != nil {
		return err
	}
	defer records.close()
	stopReopening := records.reopenOnHangup(t.log)
	defer stopReopening()

	config.Metrics.Records = records.writer
	if err := t.assemble(running, config); err != nil {
		return err
	}
	return t.serve(ctx, &config, listeners)
}

func (t *tap) logLineLost(error) {
	if sink := t.sink.Load(); sink != nil {
		telemetry.SinkOf(sink).LimitHit(telemetry.LimitLogQueue)
	}
}

func (t *tap) assemble(ctx context.Context, config Config) error {
	tlsConfig, err := config.TLS.config(t.log)
	if err != nil {
		return err
	}
	t.governor = gotune.NewGovernor()

	config.Metrics.Log = t.log
	for _, l := range config.Extproc.Labels {
		config.Metrics.Labels = append(config.Metrics.Labels, l.Name)
	}
	config.Metrics.Objectives = config.Extproc.Objectives
	config.Metrics.Busy = t.governor.Busy
	otellog.Use(t.log)
	sink, err := metrics.New(ctx, config.Metrics)
	if err != nil {
		return err
	}

	config.Extproc.Log = t.log
	config.Extproc.Sink = sink
	config.Extproc.TLS = tlsConfig
	config.Extproc.MaxMemory = gotune.LimitMemory()
	if config.DebugListen != "" {
		page := livepage.New(telemetry.SinkOf(sink), config.Extproc.Objectives...)
		telemetry.Attach(sink, page)
		t.debug = t.debugHandler(page.Handler())
	}
	t.sink.Store(sink)
	t.extproc = extproc.NewServer(config.Extproc)
	go t.governor.Run(ctx, t.extproc.Requests)
	return nil
}

// serve runs until ctx ends, and then releases the open streams and flushes the telemetry.
func (t *tap) serve(ctx context.Context, config *Config, l listeners) (err error) {
	failed := make(chan error, 3)
	go func() { failed <- t.extproc.Serve(l.grpc) }()
	defer t.serveHTTP(l.metrics, t.metricsHandler(), failed)()
	addresses := []any{"grpc", addressOf(l.grpc), "metrics", addressOf(l.metrics)}
	if l.debug != nil {
		defer t.serveHTTP(l.debug, guardLoopback(l.debug.Addr(), t.debug), failed)()
		addresses = append(addresses, "debug", addressOf(l.debug))
	}
	t.log.Info("listening", append(addresses, "version", config.Metrics.Version)...)

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	t.drain(config.DrainTimeout)
	t.shutdown(config.ShutdownTimeout)
	return err
}

func (t *tap) serveHTTP(l net.Listener, handler http.Handler, failed chan<- error) (stop func()) {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       5 * time.Minute,
		WriteTimeout:      time.Minute, // pprof extends this for a long profile.
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(t.log.Handler(), slog.LevelWarn),
	}
	go func() { failed <- server.Serve(l) }()
	return func() { _ = server.Close() }
}

func (t *tap) drain(timeout time.Duration) {
	if timeout == 0 {
		return
	}
	t.log.Info("draining", "open_requests", t.extproc.Requests())
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	t.extproc.Drain(ctx)
}

// shutdown gives the open streams half of the time, and the telemetry all that is then left.
func (t *tap) shutdown(timeout time.Duration) {
	t.log.Info("stopping", "open_requests", t.extproc.Requests())
	deadline := time.Now().Add(timeout)
	_ = within(timeout/2, func(ctx context.Context) error {
		t.extproc.Shutdown(ctx)
		return nil
	})
	if err := within(time.Until(deadline), t.sink.Load().Close); err != nil {
		t.log.Warn("some telemetry was not flushed", "error", err)
	}
}

func within(limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return work(ctx)
}
