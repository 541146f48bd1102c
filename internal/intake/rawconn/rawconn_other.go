//go:build !linux

package rawconn

import "net"

// Wrap returns c, since only Linux has raw system calls here.
func Wrap(c net.Conn) net.Conn { return c }
