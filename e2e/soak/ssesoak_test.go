// Package soak tests the ssesoak command as a user runs it, with real Envoy and ssetap processes.
package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// brisk makes the mock's answers short: 8 tokens, in 12 frames of chat.
const brisk = " --first-frame 200ms --interval 20ms --frames 8"

// command is a running ssesoak.
type command struct {
	*gateway.Process
	t   *testing.T
	dir string // Its results.
}

func start(t *testing.T, args ...string) *command {
	t.Helper()
	harness.Command(t, "ssetap")
	p, err := gateway.Start(harness.Command(t, "ssesoak"), args, []string{"ENVOY_BIN=" + harness.EnvoyBinary(t)}, nil)
	harness.Must(t, err)
	t.Cleanup(func() {
		if p.Stop(); t.Failed() {
			t.Logf("ssesoak printed:\n%s", p.Output())
		}
	})
	return &command{Process: p, t: t}
}

// soak starts run or watch, with a results folder of its own.
func soak(t *testing.T, args string, more ...string) *command {
	t.Helper()
	dir := t.TempDir()
	c := start(t, slices.Concat(strings.Fields(args), more, []string{"--out", dir})...)
	c.dir = dir
	return c
}

func (c *command) exits(want int) {
	c.t.Helper()
	select {
	case <-c.Done():
	case <-time.After(3 * time.Minute):
		c.t.Fatal("ssesoak did not end")
	}
	if got := c.ExitCode(); got != want {
		c.t.Fatalf("exit status %d, want %d", got, want)
	}
}

func (c *command) results(status int) *results.Results {
	c.t.Helper()
	c.exits(status)
	r, err := results.Read(c.dir)
	harness.Must(c.t, err)
	return r
}

// await waits until a file of the results holds this text, and returns all of it.
func (c *command) await(file, text string) (content string) {
	c.t.Helper()
	harness.Eventually(c.t, func() error {
		data, _ := os.ReadFile(filepath.Join(c.dir, file))
		if content = string(data); !strings.Contains(content, text) {
			return fmt.Errorf("%s has no %q", file, text)
		}
		return nil
	})
	return content
}

func (c *command) prints(text string) {
	c.t.Helper()
	harness.Eventually(c.t, func() error {
		if !strings.Contains(c.Output(), text) {
			return fmt.Errorf("ssesoak did not print %q", text)
		}
		return nil
	})
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

type counts = map[string]int

// backend serves a mock until the test ends, and returns its address.
func backend(t *testing.T, config mock.Config) string {
	t.Helper()
	server, err := mock.New(config)
	harness.Must(t, err)
	address, stop, err := server.Listen("127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(stop)
	return address
}
