// Package cli gives both commands the same manners: signals, help, version, error lines and exit statuses.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// ErrVerdict means that a command ran, and has already printed why the result is bad.
var ErrVerdict = errors.New("failed")

// echoTime is how soon a second signal is taken for an echo of the first. The timeout command signals both its child
// and that child's process group.
const echoTime = 500 * time.Millisecond

// Context ends at the first SIGINT or SIGTERM. A later one ends the process at once.
func Context() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) })
	return ctx
}

// Run returns the exit status: 0, 1 for a bad result, or 2 if the command could not run.
func Run(ctx context.Context, grammar any, args []string, out, log io.Writer, options ...kong.Option) int {
	helped, helpStatus := false, 0
	switch {
	case len(args) == 0:
		args, out, helpStatus = []string{"--help"}, log, 2
	case args[0] == "help":
		args = slices.Concat(args[1:], []string{"--help"})
	}
	parser := kong.Must(grammar, append(options,
		kong.Writers(out, log), kong.Exit(func(int) { helped = true }), kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Vars{"version": Version()},
	)...)
	command, err := parser.Parse(args)
	if helped {
		return helpStatus
	}
	if err == nil {
		err = command.Run()
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, ErrVerdict):
		return 1
	}
	_, _ = fmt.Fprintf(log, "%s: %s\n", parser.Model.Name, strings.ReplaceAll(err.Error(), "\n", "; "))
	return 2
}
