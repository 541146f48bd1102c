package rawconn

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

type conn struct {
	net.Conn
	raw     syscall.RawConn
	in, out transfer
}

// transfer is one direction of a conn.
type transfer struct {
	mu     sync.Mutex
	call   uintptr
	buffer []byte
	n      int
	errno  syscall.Errno
	// attempt is the method try, which is bound once because binding allocates.
	attempt func(fd uintptr) (done bool)
}

// Wrap returns a connection that behaves like c. If c is not a socket, it returns c.
func Wrap(c net.Conn) net.Conn {
	socket, ok := c.(syscall.Conn)
	if !ok {
		return c
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return c
	}
	wrapped := &conn{Conn: c, raw: raw, in: transfer{call: syscall.SYS_READ}, out: transfer{call: syscall.SYS_WRITE}}
	wrapped.in.attempt, wrapped.out.attempt = wrapped.in.try, wrapped.out.try
	return wrapped
}

func (t *transfer) try(fd uintptr) (done bool) {
	for {
		data := unsafe.Pointer(unsafe.SliceData(t.buffer))
		n, _, errno := syscall.RawSyscall(t.call, fd, uintptr(data), uintptr(len(t.buffer)))
		t.n, t.errno = int(n), errno
		if errno != syscall.EINTR {
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) run(name string, whenReady func(func(uintptr) bool) error, p []byte) (int, error) {
	t.buffer = p
	err := whenReady(t.attempt)
	t.buffer = nil
	switch {
	case err != nil:
		return 0, err
	case t.errno != 0:
		return 0, os.NewSyscallError(name, t.errno)
	}
	return t.n, nil
}

func (c *conn) Read(p []byte) (int, error) {
	c.in.mu.Lock()
	defer c.in.mu.Unlock()
	n, err := c.in.run("read", c.raw.Read, p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	c.out.mu.Lock()
	defer c.out.mu.Unlock()
	written := 0
	for written < len(p) {
		n, err := c.out.run("write", c.raw.Write, p[written:])
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}
