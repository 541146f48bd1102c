// Package demo sends known traffic through a real Envoy and shows what ssetap made of it.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
)

const (
	requestTimeout = 15 * time.Second
	settleTimeout  = 20 * time.Second
	stagger        = 7 * time.Millisecond // Between requests, so that they do not queue behind each other.
)

// ErrMismatch means that a count in the table is not the configured one.
var ErrMismatch = errors.New("ssetap's counts differ from what was sent")

// Options says how to run the demo.
type Options struct {
	Keep          bool          // Stay up until the context ends.
	Traffic       time.Duration // With Keep, go on sending for this long.
	MetricsListen string
}

// Run prints its table and the report on its traffic to out, and its progress to log.
func Run(ctx context.Context, o Options, out, log io.Writer) error {
	_, _ = fmt.Fprintln(log, "Starting a mock LLM backend, ssetap and Envoy...")
	folder, err := os.MkdirTemp("", "ssetap-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	records := filepath.Join(folder, "records.jsonl")
	stack, err := gateway.StartStack(ctx, gateway.StackOptions{
		Mock: pacing, DeadReplica: gateway.MarkedRequests, Log: log,
		TapFlags: append([]string{
			"--stall-after=" + stallAfter.String(), "--metrics-listen=" + o.MetricsListen, "--records=" + records,
		}, objectives...),
	})
	if err != nil {
		return err
	}
	defer stack.Stop()
	client := load.NewClient(requestTimeout, true)
	defer client.Close()

	total := 0
	for _, s := range scenes() {
		total += s.requests()
	}
	_, _ = fmt.Fprintf(log, "Sending %d requests, most of them faulty on purpose...\n", total)
	if err := send(ctx, client, stack.Envoy.URL, 0); err != nil {
		return err
	}
	metrics, err := settled(ctx, stack.MetricsURL, total)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	stored, err := awaitRecords(ctx, records, total)
	if err != nil {
		return err
	}
	agree := printTable(out, metrics)
	agree = printStates(out, metrics, stored) && agree
	err = printReport(ctx, out, records)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return err
	}
	if !o.Keep {
		if !agree {
			return ErrMismatch
		}
		_, _ = fmt.Fprintln(out, "\nTo leave it running and send requests of your own: ssesoak demo --keep")
		return nil
	}

	printInvitation(out, stack, records)
	for pass, began := 1, time.Now(); time.Since(began) < o.Traffic && ctx.Err() == nil; pass++ {
		if err := send(ctx, client, stack.Envoy.URL, pass); err != nil {
			return err
		}
	}
	select {
	case <-ctx.Done():
		return nil
	case <-stack.Envoy.Done():
		return fmt.Errorf("envoy exited with status %d", stack.Envoy.ExitCode())
	}
}

// send plays every scene at once.
func send(ctx context.Context, client *load.Client, url string, pass int) error {
	var open sync.WaitGroup
	defer open.Wait()
	for _, s := range scenes() {
		request, err := s.request(url)
		if err != nil {
			return err
		}
		for i := range requestsPerScene {
			id := fmt.Sprintf("demo-%s-%d", s.name, pass*requestsPerScene+i+1)
			open.Go(func() { client.Converse(ctx, request, id, func(load.Result) {}) })
			load.Sleep(ctx, stagger)
		}
	}
	return nil
}

// settled returns the first scrape in which every request has ended, or else the last one that there was time for.
func settled(ctx context.Context, url string, requests int) (gateway.Metrics, error) {
	for began, ended := time.Now(), false; ; {
		attempt, cancel := context.WithTimeout(ctx, 5*time.Second)
		metrics, err := gateway.Scrape(attempt, url)
		cancel()
		if err != nil || ended || time.Since(began) > settleTimeout {
			return metrics, err
		}
		// A scrape is not one instant, so take another after this one.
		ended = metrics.Sum(endedCounter) >= float64(requests)
		load.Sleep(ctx, 100*time.Millisecond)
	}
}

const exampleBody = `{"model":"mine","stream":true,"messages":[{"role":"user","content":"Hello"}]}`

func printInvitation(out io.Writer, s *gateway.Stack, records string) {
	_, _ = fmt.Fprintf(out, `
Gateway      %[1]s
Metrics      %[2]s
Envoy admin  %[3]s
Live page    %[4]s/
Records      %[5]s

Try this, and add -H 'x-mock-fault: invalid_json' to damage a frame:

  curl -N %[1]s/v1/chat/completions -H 'content-type: application/json' -d '%[6]s'

Press Ctrl-C to stop.
`, s.Envoy.URL, s.MetricsURL, s.Envoy.AdminURL, s.DebugURL, records, exampleBody)
}
