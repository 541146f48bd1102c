// Package stack runs the mock, ssetap and a real Envoy together on loopback.
package stack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/mock"
)

// maxRestarts bounds how often a tap that exits is started again.
const maxRestarts = 10

// Options says what to start.
type Options struct {
	Mock        mock.Config
	Backend     string   // If set, the loopback address of a backend that takes the mock's place.
	EnvoyConfig string   // "observing" (the default), "inline", or the path of a bootstrap with their ports.
	TapFlags    []string // More flags for `ssetap serve`.
	OnRecord    func(TapRecord)
	OnTapExit   func(why string) // Called before the tap is started again.
	Log         io.Writer
}

// Stack is a running gateway.
type Stack struct {
	Envoy      *gateway.Envoy
	MetricsURL string
	DebugURL   string // The tap's live page and pprof.
	TapPID     int    // Of the first tap.
	stops      []func()
}

// Start returns once Envoy sends its traffic to the tap.
func Start(ctx context.Context, o Options) (_ *Stack, err error) {
	config, err := bootstrap(o.EnvoyConfig)
	if err != nil {
		return nil, err
	}
	backend, err := mock.New(o.Mock)
	if err != nil {
		return nil, err
	}
	tapBinary, err := gateway.FindTap()
	if err != nil {
		return nil, err
	}
	envoyBinary, err := gateway.FindEnvoy(ctx, o.Log)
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
		if o.Backend, stop, err = backend.Listen("127.0.0.1:0"); err != nil {
			return nil, err
		}
		s.stops = append(s.stops, stop)
	}
	tapAddress, err := s.startTap(ctx, tapBinary, o)
	if err != nil {
		return nil, err
	}
	s.Envoy, err = gateway.StartEnvoy(ctx, gateway.EnvoyOptions{Binary: envoyBinary, Config: config, Backend: o.Backend, Tap: tapAddress})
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
			return "", fmt.Errorf("%s has no `port_value: %s`; the backend must be on 8000 and the tap on 9702", name, port)
		}
	}
	return string(data), nil
}

// startTap also keeps the tap running, on the same addresses, until Stop.
func (s *Stack) startTap(ctx context.Context, binary string, o Options) (address string, err error) {
	start := func(ctx context.Context, env ...string) (*gateway.Tap, error) {
		options := gateway.TapOptions{Binary: binary, Args: o.TapFlags, Env: env}
		if o.OnRecord != nil {
			options.Env = append(options.Env, "SSETAP_RECORDS=-")
			options.Stdout = &recordLines{deliver: o.OnRecord}
		}
		return gateway.StartTap(ctx, options)
	}
	tap, err := start(ctx, "SSETAP_DEBUG_LISTEN=127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address, s.MetricsURL, s.DebugURL, s.TapPID = tap.Address, tap.MetricsURL, tap.DebugURL, tap.PID()
	same := []string{
		"SSETAP_LISTEN=" + address,
		"SSETAP_METRICS_LISTEN=" + strings.TrimSuffix(strings.TrimPrefix(s.MetricsURL, "http://"), "/metrics"),
		"SSETAP_DEBUG_LISTEN=" + strings.TrimPrefix(s.DebugURL, "http://"),
	}

	running, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan struct{})
	s.stops = append(s.stops, func() {
		cancel()
		<-stopped
	})
	go func() {
		defer close(stopped)
		for restarts := 0; ; restarts++ {
			select {
			case <-running.Done():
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
			var err error
			if tap, err = start(running, same...); err != nil {
				_, _ = fmt.Fprintln(o.Log, "ssetap did not start again:", err)
				return
			}
		}
	}()
	return address, nil
}
