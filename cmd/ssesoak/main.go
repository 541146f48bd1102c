// Command ssesoak is ssetap's test rig: a mock LLM backend, soak runs, their reports, and the demo.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Demo    demoCommand    `cmd:"" help:"Send known traffic through a real Envoy, and show what ssetap measured."`
	Mock    mockCommand    `cmd:"" help:"Serve a mock LLM backend with set pacing and faults."`
	Run     runCommand     `cmd:"" help:"Soak a gateway with LLM requests, and record what ssetap measured."`
	Watch   watchCommand   `cmd:"" help:"Record what ssetap measures while another tool makes the load."`
	Report  reportCommand  `cmd:"" help:"Write DIR/report.html, one page with plots."`
	Compare compareCommand `cmd:"" help:"Hold ssetap against AIPerf, request by request, on a real server's streams."`
}

// console is where a command prints: results to out, progress to log.
type console struct{ out, log io.Writer }

// errVerdict means that a command ran, and has already printed why the result is bad.
var errVerdict = errors.New("failed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit status: 0, 1 for a bad result, or 2 if the command could not run.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	helped := false
	parser := kong.Must(&commands{},
		kong.Name("ssesoak"), kong.Description("Soak tests for streaming LLM gateways, measured by ssetap."),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(console{stdout, stderr}), helpVariables(),
	)
	command, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err == nil {
		err = command.Run()
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errVerdict):
		return 1
	}
	_, _ = fmt.Fprintln(stderr, "ssesoak:", err)
	return 2
}
