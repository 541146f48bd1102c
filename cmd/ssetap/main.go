// Command ssetap measures the Server-Sent-Events streams that pass through Envoy.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Serve   serveCommand     `cmd:"" help:"Serve Envoy as an external processor, and report what its streams do."`
	Inspect inspectCommand   `cmd:"" help:"Judge one stream from a file or a pipe. Exits with 0 if it is complete and undamaged, else 1."`
	Check   checkCommand     `cmd:"" help:"Find the traps in an Envoy configuration. Exits with 0 if there are none, else 1."`
	Version kong.VersionFlag `help:"Print the version."`
}

// console is a command's standard streams.
type console struct {
	in       io.Reader
	out, log io.Writer
}

// errVerdict means that a command ran, and has already printed why the result is bad.
var errVerdict = errors.New("failed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr}))
}

func newParser(ctx context.Context, c console, exit func(int)) *kong.Kong {
	return kong.Must(&commands{},
		kong.Name("ssetap"), kong.Description("Measures the Server-Sent-Events streams that pass through Envoy."),
		kong.Writers(c.out, c.log), kong.Exit(exit), kong.Vars{"version": version()},
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(c),
	)
}

// run returns the exit status: 0, 1 for a bad result, or 2 if the command could not run.
func run(ctx context.Context, args []string, c console) int {
	helped := false
	command, err := newParser(ctx, c, func(int) { helped = true }).Parse(args)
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
	_, _ = fmt.Fprintln(c.log, "ssetap:", strings.ReplaceAll(err.Error(), "\n", "; "))
	return 2
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// open opens a file argument, of which "-" is the standard input.
func (c console) open(name string) (input io.Reader, done func(), err error) {
	if name == "-" {
		return c.in, func() {}, nil
	}
	file, err := os.Open(name)
	return file, func() { _ = file.Close() }, err
}
