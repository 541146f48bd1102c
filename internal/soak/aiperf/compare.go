// Package aiperf holds ssetap's records against AIPerf's, request by request, on a real server's streams.
package aiperf

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// maxRequests bounds the requests, whose accounts are all held until the end.
const maxRequests = 100_000

// Options says what to compare on.
type Options struct {
	URL, Model                       string // Of an OpenAI-compatible server.
	Requests, Concurrency, MaxTokens int
	AIPerf                           string // The program.
	AIPerfFlags                      []string
	OutDir                           string
}

// Run puts Envoy and ssetap in front of the server, has AIPerf send the requests, and prints the agreement.
// It reports whether every request succeeded with equal counts.
func Run(ctx context.Context, o Options, out, log io.Writer) (agree bool, err error) {
	stack, err := inFrontOf(o.URL)
	if err != nil {
		return false, err
	}
	if o.Requests < 1 || o.Requests > maxRequests || min(o.Concurrency, o.MaxTokens) < 1 {
		return false, fmt.Errorf("--requests must be between 1 and %d, and --concurrency and --max-tokens above 0",
			maxRequests)
	}
	o.AIPerf, err = exec.LookPath(o.AIPerf)
	if err != nil {
		return false, fmt.Errorf("%w; `make compare` installs AIPerf, or name yours with --aiperf", err)
	}
	dir, err := filepath.Abs(filepath.Join(o.OutDir, "aiperf"))
	if err != nil {
		return false, err
	}

	var mu sync.Mutex
	tap := map[string]measures{}
	stack.Log, stack.OnRecord = log, func(r record.Record) {
		mu.Lock()
		defer mu.Unlock()
		if len(tap) < 2*maxRequests { // Room for AIPerf's warm-up.
			tap[r.RequestID] = fromRecord(r)
		}
	}
	running, err := gateway.StartStack(ctx, stack)
	if err != nil {
		return false, err
	}
	_, _ = fmt.Fprintf(log, "AIPerf is sending %d requests, %d at a time, through Envoy and ssetap...\n",
		o.Requests, o.Concurrency)
	aiperf, err := profile(ctx, o, running.Envoy.URL, dir)
	running.Stop()
	if err != nil {
		return false, err
	}
	mu.Lock()
	defer mu.Unlock()
	return conclude(join(aiperf, tap), filepath.Join(o.OutDir, "comparison.jsonl"), out)
}

// inFrontOf points Envoy straight at a plain server on loopback. It reaches any other through the mock,
// which then adds neither pacing nor faults.
func inFrontOf(server string) (gateway.StackOptions, error) {
	u, err := load.ParseURL(server)
	if err != nil {
		return gateway.StackOptions{}, fmt.Errorf("--url: %w", err)
	}
	if u.User != nil || u.RawQuery != "" {
		return gateway.StackOptions{},
			errors.New("--url takes no password or query; give AIPerf a key with `-- --api-key KEY`")
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/chat/completions"), "/v1")
	if u.Scheme == "http" && u.Hostname() == "127.0.0.1" && u.Port() != "" && u.Path == "" {
		return gateway.StackOptions{Backend: net.JoinHostPort(u.Hostname(), u.Port())}, nil
	}
	return gateway.StackOptions{Mock: mock.Config{Upstream: u.String()}}, nil
}

func conclude(pairs []pair, path string, out io.Writer) (agree bool, err error) {
	differences, differing := differenceTable(pairs)
	for _, t := range []summary.Table{countTable(pairs), timeTable(pairs), differences} {
		if len(t.Rows) > 0 {
			_, _ = io.WriteString(out, t.Text())
		}
	}
	var lines bytes.Buffer
	for _, p := range pairs {
		if err := json.NewEncoder(&lines).Encode(p); err != nil {
			return false, err
		}
	}
	if err := os.WriteFile(path, lines.Bytes(), 0o644); err != nil {
		return false, err
	}
	_, _ = fmt.Fprintf(out, "\n%d of %d requests succeeded with equal counts. Each is in %s\n",
		len(pairs)-differing, len(pairs), path)
	return differing == 0, nil
}
