package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/sse/record"
)

// maxRestarts bounds how often a tap that exits is started again.
const maxRestarts = 10

// StackOptions says what to start.
type StackOptions struct {
	Mock        mock.Config
	Backend     string   // If set, the loopback address of a backend that takes the mock's place.
	EnvoyConfig string   // "observing" (the default), "inline", or the path of a bootstrap with their ports.
	DeadReplica Requests // Envoy sends these to a replica that refuses connections, and then again to the backend.
	TapFlags    []string // More flags for `ssetap serve`.
	OnRecord    func(record.Record)
	OnTapExit   func(why string) // Called before the tap is started again.
	Log         io.Writer
}

// Stack is the built-in gateway: the mock, ssetap and a real Envoy, together on loopback.
type Stack struct {
	Envoy       *Envoy
	MetricsURL  string
	DebugURL    string // The tap's live page and pprof.
	TapPID      int    // Of the first tap.
	DeadReplica string // Its address, if there is one.
	stops       []func()
}

// StartStack returns once Envoy sends its traffic to the tap.
func StartStack(ctx context.Context, o StackOptions) (_ *Stack, err error) {
	config, err := bootstrap(o.EnvoyConfig)
	if err != nil {
		return nil, err
	}
	backend, err := mock.New(o.Mock)
	if err != nil {
		return nil, err
	}
	tapBinary, err := FindTap()
	if err != nil {
		return nil, err
	}
	envoyBinary, err := FindEnvoy(ctx, o.Log)
	if err != nil {
		return nil, err
	}

	s := &Stack{}
	defer func() {
		if err != nil {
			s.Stop()
		}
	}()
	if o.Backend == "" {
		var stop func()
		o.Backend, stop, err = backend.Listen("127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		s.stops = append(s.stops, stop)
	}
	if o.DeadReplica != NoRequests {
		config, err = s.addDeadReplica(config, o.DeadReplica)
		if err != nil {
			return nil, err
		}
	}
	tapAddress, err := s.startTap(ctx, tapBinary, o)
	if err != nil {
		return nil, err
	}
	s.Envoy, err = StartEnvoy(ctx, EnvoyOptions{
		Binary: envoyBinary, Config: config, Backend: o.Backend, Tap: tapAddress,
	})
	if err != nil {
		return nil, err
	}
	s.stops = append(s.stops, s.Envoy.Stop)
	return s, s.Envoy.AwaitTaps(ctx, 1)
}

// Stop ends Envoy, the tap and the mock, in that order. The tap's last records arrive before it returns.
func (s *Stack) Stop() {
	http.DefaultClient.CloseIdleConnections()
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
	s.stops = nil
}

func bootstrap(name string) (string, error) {
	switch cmp.Or(name, "observing") {
	case "observing":
		return envoy.Observing, nil
	case "inline":
		return envoy.Inline, nil
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return "", fmt.Errorf("the Envoy configuration is neither observing, inline nor a file: %w", err)
	}
	for _, port := range []string{"8000", "9702"} {
		if !strings.Contains(string(data), "port_value: "+port) {
			return "", fmt.Errorf("%s has no `port_value: %s`; the backend must be on 8000 and the tap on 9702",
				name, port)
		}
	}
	return string(data), nil
}

// startTap also keeps the tap running, on the same addresses, until Stop.
func (s *Stack) startTap(ctx context.Context, binary string, o StackOptions) (address string, err error) {
	options := TapOptions{Binary: binary, Args: o.TapFlags, Env: []string{"SSETAP_DEBUG_LISTEN=127.0.0.1:0"}}
	if o.OnRecord != nil {
		output, finish := readRecords(o.OnRecord)
		s.stops = append(s.stops, finish)
		options.Env = append(options.Env, "SSETAP_RECORDS=-")
		options.Stdout = output
	}
	tap, err := StartTap(ctx, options)
	if err != nil {
		return "", err
	}
	s.MetricsURL, s.DebugURL, s.TapPID = tap.MetricsURL, tap.DebugURL, tap.PID()
	// Of two settings of one variable, os/exec passes on the later.
	options.Env = append(options.Env,
		"SSETAP_LISTEN="+tap.Address,
		"SSETAP_METRICS_LISTEN="+strings.TrimSuffix(strings.TrimPrefix(s.MetricsURL, "http://"), "/metrics"),
		"SSETAP_DEBUG_LISTEN="+strings.TrimPrefix(s.DebugURL, "http://"),
	)

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { keepRunning(running, tap, options, o) })
	s.stops = append(s.stops, func() {
		cancel()
		keeper.Wait()
	})
	return tap.Address, nil
}

// keepRunning starts the tap again each time that it exits, and stops it when the context ends.
func keepRunning(ctx context.Context, tap *Tap, again TapOptions, o StackOptions) {
	for restarts := 0; ; restarts++ {
		select {
		case <-ctx.Done():
			tap.Stop()
			return
		case <-tap.Done():
		}
		why := fmt.Sprintf("ssetap exited with status %d at %s", tap.ExitCode(), time.Now().UTC().Format(time.TimeOnly))
		_, _ = fmt.Fprintln(o.Log, why)
		if o.OnTapExit != nil {
			o.OnTapExit(why)
		}
		if restarts == maxRestarts {
			return
		}
		if again.Stdout != nil {
			_, _ = io.WriteString(again.Stdout, "\n") // A line that the exit tore must not swallow the next record.
		}
		var err error
		tap, err = StartTap(ctx, again)
		if err != nil {
			_, _ = fmt.Fprintln(o.Log, "ssetap did not start again:", err)
			return
		}
	}
}
