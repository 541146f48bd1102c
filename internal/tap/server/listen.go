package server

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
)

// listeners are the tap's. One that is not wanted is nil.
type listeners struct{ grpc, metrics, debug net.Listener }

// listenAll returns what it has opened even with an error.
func listenAll(config *Config) (l listeners, err error) {
	l.grpc, err = listen("listen", config.Listen)
	if err != nil {
		return l, err
	}
	l.metrics, err = listen("metrics-listen", config.MetricsListen)
	if err != nil || config.DebugListen == "" {
		return l, err
	}
	l.debug, err = listen("debug-listen", config.DebugListen)
	return l, err
}

func (l listeners) close() {
	for _, one := range []net.Listener{l.grpc, l.metrics, l.debug} {
		if one != nil {
			_ = one.Close() // Its server may have closed it already.
		}
	}
}

// listen opens HOST:PORT or unix:PATH for the named flag.
func listen(flag, address string) (net.Listener, error) {
	network, where := "tcp", address
	if path, ok := strings.CutPrefix(address, "unix:"); ok {
		network, where = "unix", strings.TrimPrefix(path, "//")
		removeStaleSocket(where)
	}
	if where == "" {
		return nil, fmt.Errorf("--%s needs HOST:PORT or unix:PATH", flag)
	}
	l, err := net.Listen(network, where)
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("--%s %s: %w", flag, address, cause.Err)
	}
	return l, err
}

// removeStaleSocket removes what a killed tap left behind, but never a file or a socket in use.
func removeStaleSocket(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path) // If this fails, Listen says so.
	}
}

func addressOf(l net.Listener) string {
	if l.Addr().Network() == "unix" {
		return "unix:" + l.Addr().String()
	}
	return l.Addr().String()
}
