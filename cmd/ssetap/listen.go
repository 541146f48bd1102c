package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"syscall"
)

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
