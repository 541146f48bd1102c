//go:build !linux

package extproc

import "net"

func quiet(c net.Conn) net.Conn { return c }
