// Package gateway starts real Envoy and ssetap processes on loopback, for the demo, soak runs and tests.
package gateway

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 30 * time.Second
	stopTimeout  = 10 * time.Second
	maxOutput    = 1 << 20
)

// Process is a child process whose latest output is kept.
type Process struct {
	cmd    *exec.Cmd
	output tail
	done   chan struct{}
}

// Start runs a program with env added to this process's environment. Its standard error, and its
// standard output too if stdout is nil, go to Output. It has a process group of its own, so that
// Ctrl-C reaches only the parent, which stops it in order.
func Start(binary string, args, env []string, stdout io.Writer) (*Process, error) {
	p := &Process{cmd: exec.Command(binary, args...), done: make(chan struct{})}
	p.cmd.Env = append(os.Environ(), env...)
	p.cmd.Stdout, p.cmd.Stderr = stdout, &p.output
	if stdout == nil {
		p.cmd.Stdout = &p.output
	}
	p.cmd.SysProcAttr = childAttributes()
	p.cmd.WaitDelay = time.Second
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ExitCode has the result.
		close(p.done)
	}()
	return p, nil
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Done is closed once the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode waits for the exit and returns its status, or -1 after a fatal signal.
func (p *Process) ExitCode() int {
	<-p.done
	return p.cmd.ProcessState.ExitCode()
}

// Output returns the last MiB that the process printed.
func (p *Process) Output() string { return p.output.String() }

// Stop sends SIGTERM, kills the process if that is not enough, and waits for its exit.
func (p *Process) Stop() {
	_ = p.Signal(syscall.SIGTERM)
	_ = p.Signal(syscall.SIGCONT)
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		_ = p.cmd.Process.Kill()
		<-p.done
	}
}

// Await polls until ready returns true. It fails if the process exits first, or after 30 s.
func (p *Process) Await(ctx context.Context, what string, ready func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	name := filepath.Base(p.cmd.Path)
	for !ready() {
		select {
		case <-p.done:
			return fmt.Errorf("%s exited before it could %s: %s", name, what, lastLine(p.Output()))
		case <-ctx.Done():
			return fmt.Errorf("%s did not %s: %w", name, what, ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// FreeAddress returns a loopback address on which nothing listened a moment ago.
func FreeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// tail keeps the last maxOutput bytes written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-maxOutput):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}

// lastLine returns the line that most likely says why a program failed.
func lastLine(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return lines[len(lines)-1]
}
