// Command ssesoak is ssetap's test rig: a mock LLM backend, soak runs, their reports, and the demo.
package main

import (
	"context"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/ssetap/ssetap/internal/cli"
)

type commands struct {
	Demo    demoCommand    `cmd:"" help:"Send known traffic through a real Envoy, and show what ssetap measured."`
	Mock    mockCommand    `cmd:"" help:"Serve a mock LLM backend with set pacing and faults."`
	Run     runCommand     `cmd:"" help:"Soak a gateway with LLM requests, and judge it by gates, a baseline or a ramp."`
	Watch   watchCommand   `cmd:"" help:"Record what ssetap measures while another tool makes the load."`
	Report  reportCommand  `cmd:"" help:"Write DIR/report.html, one page with plots."`
	Compare compareCommand `cmd:"" help:"Hold ssetap against AIPerf, request by request, on a real server's streams."`

	Version kong.VersionFlag `help:"Print the version."`
}

// console is where a command prints: results to out, progress to log.
type console struct{ out, log io.Writer }

func main() { os.Exit(execute(cli.Context(), os.Args[1:], os.Stdout, os.Stderr)) }

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return cli.Run(ctx, &commands{}, args, stdout, stderr, kong.Bind(console{stdout, stderr}), helpVariables(),
		kong.Name("ssesoak"), kong.Description("Soak tests for streaming LLM gateways, measured by ssetap."))
}
