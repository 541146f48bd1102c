// Command ssetap measures the Server-Sent-Events streams that pass through Envoy.
package main

import (
	"context"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/ssetap/ssetap/internal/cli"
)

type commands struct {
	Serve   serveCommand     `cmd:"" help:"Serve Envoy as an external processor, and report what its streams do."`
	Inspect inspectCommand   `cmd:"" help:"Judge the streams in a file or a pipe. Exits with 1 unless all are healthy."`
	Check   checkCommand     `cmd:"" help:"Find Envoy settings that harm or hide streams. Exits with 1 if there are any."`
	Report  reportCommand    `cmd:"" help:"Sum up stored records by group, worst first, or look up one request."`
	Version kong.VersionFlag `help:"Print the version."`
}

// console is a command's standard streams.
type console struct {
	in       io.Reader
	out, log io.Writer
}

func main() { os.Exit(run(cli.Context(), os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr})) }

func run(ctx context.Context, args []string, c console) int {
	// Templates often leave a variable empty to mean the default.
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if value == "" && strings.HasPrefix(name, "SSETAP_") {
			_ = os.Unsetenv(name) // The name is valid.
		}
	}
	return cli.Run(ctx, &commands{}, args, c.out, c.log, kong.Bind(c),
		kong.Name("ssetap"), kong.Description("Measures the Server-Sent-Events streams that pass through Envoy."))
}

// open opens a file argument, of which "-" is the standard input.
func (c console) open(name string) (input io.Reader, done func(), err error) {
	if name == "-" {
		return c.in, func() {}, nil
	}
	file, err := os.Open(name)
	return file, func() { _ = file.Close() }, err
}
