package gateway

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// EnvoyOptions says which Envoy to start, and between what.
type EnvoyOptions struct {
	Binary  string
	Config  string // A bootstrap with the ports of the shipped ones: 9700, 9701 (admin), 9702 and 8000.
	Backend string // The loopback address that takes the place of port 8000.
	Tap     string // The loopback address that takes the place of port 9702.
	Workers int    // One by default.
}

// Envoy is a running Envoy.
type Envoy struct {
	*Process
	URL      string // Of the first listener.
	AdminURL string
}

// StartEnvoy runs the bootstrap on free ports, changing nothing else in it, and waits until it serves.
// By then Envoy has health-checked the tap once.
func StartEnvoy(ctx context.Context, o EnvoyOptions) (*Envoy, error) {
	dir, err := os.MkdirTemp("", "ssetap-envoy-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	config, adminFile := filepath.Join(dir, "envoy.yaml"), filepath.Join(dir, "admin")
	if err := os.WriteFile(config, []byte(o.withPorts()), 0o600); err != nil {
		return nil, err
	}
	process, err := Start(o.Binary, []string{
		"--config-path", config, "--admin-address-path", adminFile, "--disable-hot-restart",
		"--concurrency", strconv.Itoa(max(1, o.Workers)), "--log-level", "error",
	}, nil, nil)
	if err != nil {
		return nil, err
	}

	e := &Envoy{Process: process}
	err = e.Await(ctx, "start serving", func() bool {
		address, _ := os.ReadFile(adminFile)
		if len(address) == 0 {
			return false
		}
		e.AdminURL = "http://" + string(address)
		if _, err := Get(ctx, e.AdminURL+"/ready"); err != nil {
			return false
		}
		listeners, _ := Get(ctx, e.AdminURL+"/listeners")
		first, _, _ := strings.Cut(listeners, "\n")
		_, listener, found := strings.Cut(first, "::")
		e.URL = "http://" + listener
		return found
	})
	if err != nil {
		e.Stop()
		return nil, err
	}
	return e, nil
}

func (o EnvoyOptions) withPorts() string {
	pairs := []string{"port_value: 9700", "port_value: 0", "port_value: 9701", "port_value: 0"}
	for shipped, address := range map[string]string{"8000": o.Backend, "9702": o.Tap} {
		if _, port, err := net.SplitHostPort(address); err == nil {
			pairs = append(pairs, "port_value: "+shipped, "port_value: "+port)
		}
	}
	return strings.NewReplacer(pairs...).Replace(o.Config)
}

// Stat returns one of Envoy's counters or gauges by its full name.
func (e *Envoy) Stat(ctx context.Context, name string) (int, error) {
	stats, err := Get(ctx, e.AdminURL+"/stats?filter=^"+name+"$")
	if err != nil {
		return 0, err
	}
	value, found := strings.CutPrefix(strings.TrimSpace(stats), name+": ")
	if !found {
		return 0, fmt.Errorf("envoy has no statistic %s", name)
	}
	return strconv.Atoi(value)
}

// AwaitTaps waits until Envoy holds exactly n members of the ssetap cluster healthy.
func (e *Envoy) AwaitTaps(ctx context.Context, n int) error {
	return e.Await(ctx, fmt.Sprintf("see %d healthy taps", n), func() bool {
		healthy, err := e.Stat(ctx, "cluster.ssetap.membership_healthy")
		return err == nil && healthy == n
	})
}
