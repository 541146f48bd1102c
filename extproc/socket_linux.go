package extproc

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// quietSocket reads and writes without telling the Go scheduler, which is safe since the socket never
// blocks. Told of a system call, an idle scheduler wakes its monitor thread, and a paced stream would
// pay for that with every frame.
type quietSocket struct {
	net.Conn
	raw     syscall.RawConn
	in, out transfer
}

// transfer is one direction, which gRPC uses from one goroutine at a time.
type transfer struct {
	call    uintptr
	buffer  []byte
	n       int
	errno   syscall.Errno
	attempt func(fd uintptr) (done bool) // Bound once, since binding allocates.
}

func quiet(c net.Conn) net.Conn {
	socket, ok := c.(syscall.Conn)
	if !ok {
		return c
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return c
	}
	s := &quietSocket{Conn: c, raw: raw, in: transfer{call: syscall.SYS_READ}, out: transfer{call: syscall.SYS_WRITE}}
	s.in.attempt, s.out.attempt = s.in.try, s.out.try
	return s
}

func (t *transfer) try(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(t.call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.buffer))), uintptr(len(t.buffer)))
		if t.n, t.errno = int(n), errno; errno != syscall.EINTR {
			return errno != syscall.EAGAIN
		}
	}
}

func (t *transfer) run(name string, whenReady func(func(uintptr) bool) error, p []byte) (int, error) {
	t.buffer = p
	err := whenReady(t.attempt)
	switch t.buffer = nil; {
	case err != nil:
		return 0, err
	case t.errno != 0:
		return 0, os.NewSyscallError(name, t.errno)
	}
	return t.n, nil
}

func (s *quietSocket) Read(p []byte) (int, error) {
	n, err := s.in.run("read", s.raw.Read, p)
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (s *quietSocket) Write(p []byte) (written int, err error) {
	for n := 0; written < len(p) && err == nil; written += n {
		n, err = s.out.run("write", s.raw.Write, p[written:])
	}
	return written, err
}
