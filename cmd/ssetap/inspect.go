package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/tap/inspect"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

type inspectCommand struct {
	JSON            bool            `help:"Print each stream's record on a line, instead of a report."`
	Path            string          `placeholder:"/v1/..." help:"The request's path, which hints at the dialect."`
	Method          string          `help:"The request's method. An MCP stream must answer a POST, but not a GET."`
	IgnoreDefect    []record.Defect `placeholder:"KIND" help:"Leave this kind of defect out of the result. Repeatable."`
	ContentEncoding string          `placeholder:"CODING" help:"How the body is compressed: gzip, deflate, br or zstd."`
	ChunkBytes      int             `placeholder:"N" help:"Cut the body into chunks of this size."`
	MaxFrameBytes   units.Size      `default:"16MiB" help:"The largest frame that is read whole."`
	StallAfter      time.Duration   `default:"10s" help:"The silence that counts as a stall in a pipe or a socket."`

	File string `arg:"" help:"A body, the output of curl, a HAR file or a test's recording, or - for the standard input."`
}

// Validate refuses values that parse but make no sense.
func (cmd *inspectCommand) Validate() error {
	if cmd.ChunkBytes < 0 {
		return errors.New("--chunk-bytes must not be negative")
	}
	return validateDefects(cmd.IgnoreDefect)
}

func validateDefects(ignored []record.Defect) error {
	for _, kind := range ignored {
		if !slices.Contains(record.Defects(), kind) {
			return fmt.Errorf("--ignore-defect %q: the kinds are %s", kind, record.Defects())
		}
	}
	return nil
}

func (cmd *inspectCommand) Run(ctx context.Context, c console) error {
	input, done, err := c.open(cmd.File)
	if err != nil {
		return err
	}
	defer done()
	options := inspect.Options{
		Method: strings.ToUpper(cmd.Method), Path: cmd.Path, ContentEncoding: cmd.ContentEncoding,
		ChunkBytes: cmd.ChunkBytes, MaxFrameBytes: int(cmd.MaxFrameBytes), StallAfter: cmd.StallAfter,
		IgnoreDefects: cmd.IgnoreDefect, Live: !isRegularFile(input),
		Note: func(text string) { _, _ = fmt.Fprintln(c.log, "ssetap:", text) },
	}
	var verdict error
	var unreadable []error
	separator := ""
	for result, err := range inspect.Read(ctx, input, options) {
		if err != nil {
			unreadable = append(unreadable, err)
			continue
		}
		if err := cmd.print(c.out, separator, result); err != nil {
			return err
		}
		separator = "\n"
		if !result.Healthy() {
			verdict = cli.ErrVerdict
		}
	}
	if len(unreadable) > 0 {
		return errors.Join(unreadable...)
	}
	return verdict
}

func (cmd *inspectCommand) print(out io.Writer, separator string, result *inspect.Result) error {
	if cmd.JSON {
		return json.NewEncoder(out).Encode(result)
	}
	heading := result.Request()
	if heading != "" {
		heading += "\n"
	}
	if result.Continues {
		separator, heading = "", ""
	}
	describe := inspect.Report
	if result.Transport == record.WebSocket {
		describe = inspect.TurnLine
	}
	_, err := fmt.Fprint(out, separator, heading, describe(&result.Record))
	return err
}

func isRegularFile(input io.Reader) bool {
	file, ok := input.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}
