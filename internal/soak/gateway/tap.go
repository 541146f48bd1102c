package gateway

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// TapOptions says how to start `ssetap serve`.
type TapOptions struct {
	Binary string
	Args   []string  // Flags. The listeners take free ports unless these name others.
	Env    []string  // Added to the environment.
	Stdout io.Writer // Gets the records under `--records -`.
}

// Tap is a running ssetap.
type Tap struct {
	*Process
	Address    string // Of the gRPC listener.
	MetricsURL string // Ends in /metrics.
	DebugURL   string // Empty without --debug-listen.
}

var listening = regexp.MustCompile(`msg=listening grpc=(\S+) metrics=(\S+)(?: debug=(\S+))?.*\n`)

// FindTap returns the ssetap beside this program, else the one on PATH.
func FindTap() (string, error) {
	if self, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(self), "ssetap")); err == nil {
			return path, nil
		}
	}
	if path, err := exec.LookPath("ssetap"); err == nil {
		return path, nil
	}
	return "", errors.New("ssetap is neither beside this program nor on PATH: run `go install ./cmd/...` in the clone")
}

// StartTap runs `ssetap serve` and waits until it listens.
func StartTap(ctx context.Context, o TapOptions) (*Tap, error) {
	// As variables, so that flags outrank them.
	env := append([]string{"SSETAP_LISTEN=127.0.0.1:0", "SSETAP_METRICS_LISTEN=127.0.0.1:0"}, o.Env...)
	process, err := Start(o.Binary, append([]string{"serve"}, o.Args...), env, o.Stdout)
	if err != nil {
		return nil, err
	}
	var found []string
	err = process.Await(ctx, "listen", func() bool {
		found = listening.FindStringSubmatch(process.Output())
		return found != nil
	})
	if err != nil {
		process.Stop()
		return nil, err
	}
	tap := &Tap{Process: process, Address: found[1], MetricsURL: "http://" + found[2] + "/metrics"}
	if found[3] != "" {
		tap.DebugURL = "http://" + found[3]
	}
	return tap, nil
}
