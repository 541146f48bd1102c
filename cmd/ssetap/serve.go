package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/ssetap/ssetap/extproc"
	"github.com/ssetap/ssetap/internal/tap/gotune"
	"github.com/ssetap/ssetap/internal/tap/label"
	"github.com/ssetap/ssetap/internal/tap/linequeue"
	"github.com/ssetap/ssetap/internal/tap/telemetry"
	"github.com/ssetap/ssetap/metrics"
)

const (
	maxLogBytes = 1 << 20
	// logFlush is how long the last log lines may hold up the exit.
	logFlush = 200 * time.Millisecond
)

// tap is the running parts of `ssetap serve`.
type tap struct {
	log      *slog.Logger
	governor *gotune.Governor
	sink     atomic.Pointer[metrics.Sink]
	server   atomic.Pointer[extproc.Server]
	debug    http.Handler // Nil without --debug-listen.
}

func (cmd *serveCommand) Run(ctx context.Context, c console) error {
	signal.Ignore(syscall.SIGPIPE) // A log reader that goes away must not take the tap with it.
	t := &tap{}
	logs := linequeue.New(c.log, maxLogBytes, func(error) {
		if sink := t.sink.Load(); sink != nil {
			sink.LimitHit(telemetry.LimitLogQueue)
		}
	})
	defer func() { _ = within(logFlush, logs.Close) }()
	t.log = slog.New(slog.NewTextHandler(logs, nil))

	listeners, err := cmd.listen()
	defer listeners.close()
	if err != nil {
		return err
	}
	records, closeRecords, err := cmd.openRecords(c)
	if err != nil {
		return err
	}
	defer closeRecords()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if err := cmd.assemble(ctx, t, records); err != nil {
		return err
	}
	return cmd.serve(ctx, t, listeners)
}

func (cmd *serveCommand) assemble(ctx context.Context, t *tap, records io.Writer) error {
	labels, err := label.Parse(cmd.Label)
	if err != nil {
		return err
	}
	tlsConfig, err := cmd.tlsConfig(t.log)
	if err != nil {
		return err
	}
	t.governor = gotune.Start(ctx, func() int {
		if server := t.server.Load(); server != nil {
			return server.Requests()
		}
		return 0
	})
	sink, err := metrics.New(ctx, metrics.Config{
		Log: t.log, Version: version(), Labels: label.Names(labels), MaxLabelSets: cmd.MaxLabelSets, LabelTTL: cmd.LabelTTL,
		GenAIProvider: cmd.GenaiProvider, Records: records, Busy: t.governor.Busy,
	})
	if err != nil {
		return err
	}
	t.sink.Store(sink)
	config := extproc.Config{
		Sink: sink, Log: t.log, TLS: tlsConfig, Labels: labels, SkipHeaders: cmd.SkipHeader, StallAfter: cmd.StallAfter, CloseDelay: cmd.CloseDelay,
		MaxStreams: cmd.MaxStreams, MaxFrameBytes: int(cmd.MaxFrameBytes), MaxHeldBytes: int64(cmd.MaxHeldBytes),
		MaxBodyRate: int64(cmd.MaxBodyRate), MaxMemory: gotune.MaxLive(),
	}
	if cmd.DebugListen != "" {
		t.debug = t.debugHandler(&config)
	}
	t.server.Store(extproc.NewServer(config))
	return nil
}

// serve runs until a signal, and then releases the open streams and flushes the telemetry.
func (cmd *serveCommand) serve(ctx context.Context, t *tap, l listeners) (err error) {
	server := t.server.Load()
	failed := make(chan error, 3)
	go func() { failed <- server.Serve(l.grpc) }()
	serveHTTP := func(l net.Listener, handler http.Handler) io.Closer {
		s := &http.Server{
			Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
			WriteTimeout:   time.Minute, // pprof extends this for a long profile.
			MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(t.log.Handler(), slog.LevelWarn),
		}
		go func() { failed <- s.Serve(l) }()
		return s
	}
	web := []io.Closer{serveHTTP(l.metrics, t.metricsHandler())}
	addresses := []any{"grpc", addressOf(l.grpc), "metrics", addressOf(l.metrics)}
	if l.debug != nil {
		web = append(web, serveHTTP(l.debug, t.debug))
		addresses = append(addresses, "debug", addressOf(l.debug))
	}
	t.log.Info("listening", append(addresses, "version", version())...)

	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	t.log.Info("stopping", "open_requests", server.Requests())
	deadline := time.Now().Add(cmd.ShutdownTimeout)
	_ = within(cmd.ShutdownTimeout/2, func(ctx context.Context) error {
		server.Shutdown(ctx)
		return nil
	})
	if err := within(time.Until(deadline), t.sink.Load().Close); err != nil {
		t.log.Warn("some telemetry was not flushed", "error", err)
	}
	for _, s := range web {
		_ = s.Close()
	}
	return err
}

func within(limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return work(ctx)
}

type listeners struct{ grpc, metrics, debug net.Listener }

func (cmd *serveCommand) listen() (l listeners, err error) {
	if l.grpc, err = listen("listen", cmd.Listen); err != nil {
		return l, err
	}
	if l.metrics, err = listen("metrics-listen", cmd.MetricsListen); err != nil || cmd.DebugListen == "" {
		return l, err
	}
	l.debug, err = listen("debug-listen", cmd.DebugListen)
	return l, err
}

func (l listeners) close() {
	for _, one := range []net.Listener{l.grpc, l.metrics, l.debug} {
		if one != nil {
			_ = one.Close() // Its server may have closed it already.
		}
	}
}

func (cmd *serveCommand) openRecords(c console) (records io.Writer, done func(), err error) {
	switch cmd.Records {
	case "":
		return nil, func() {}, nil
	case "-":
		return c.out, func() {}, nil
	}
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if info, err := os.Stat(cmd.Records); err == nil && info.Mode().Type() == fs.ModeNamedPipe {
		mode = os.O_RDWR // To open a FIFO only for writing waits for its reader.
	}
	file, err := os.OpenFile(cmd.Records, mode, 0o644)
	if err != nil {
		return nil, nil, fmt.Errorf("--records: %w", err)
	}
	return file, func() { _ = file.Close() }, nil
}
