package clock

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// newTicker is newGoTicker with a timer of the kernel's. Each of Go's own timers also wakes the runtime's monitor
// thread, which at this rate took a tenth of the tap's CPU under 100 token streams.
func newTicker() (wait func() bool, cancel func()) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return newGoTicker()
	}
	timer := os.NewFile(uintptr(fd), "heartbeat")
	cancel = func() { _ = timer.Close() }
	raw, _ := timer.SyscallConn() // It fails only for a nil file.
	every := unix.NsecToTimespec(Heartbeat.Nanoseconds())
	if err := unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Interval: every, Value: every}, nil); err != nil {
		cancel()
		return newGoTicker()
	}
	// The system call is raw for the reason that package rawconn gives.
	var ticks uint64
	read := func(fd uintptr) (done bool) {
		_, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&ticks)), unsafe.Sizeof(ticks))
		return errno != unix.EAGAIN
	}
	return func() bool { return raw.Read(read) == nil }, cancel
}
