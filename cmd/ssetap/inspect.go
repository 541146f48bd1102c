package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/tap/inspect"
)

type inspectCommand struct {
	JSON            bool          `help:"Print the stream's record instead of a report."`
	Path            string        `placeholder:"/v1/..." help:"The request's path, which tells the dialect until a payload does."`
	ContentEncoding string        `placeholder:"CODING" help:"How the body is compressed: gzip, deflate, br or zstd."`
	ChunkBytes      int           `placeholder:"N" help:"Cut the body into chunks of this size."`
	MaxFrameBytes   size          `default:"16MiB" help:"The largest frame that is read whole."`
	StallAfter      time.Duration `default:"10s" help:"The silence that counts as a stall in a pipe."`
	File            string        `arg:"" help:"A response, with or without the header block of curl -i, or - for the standard input."`
}

func (cmd *inspectCommand) Run(ctx context.Context, c console) error {
	if cmd.ChunkBytes < 0 {
		return errors.New("--chunk-bytes must not be negative")
	}
	input, done, err := c.open(cmd.File)
	if err != nil {
		return err
	}
	defer done()
	result, err := inspect.Read(ctx, input, inspect.Options{
		Path: cmd.Path, ContentEncoding: cmd.ContentEncoding, ChunkBytes: cmd.ChunkBytes,
		MaxFrameBytes: int(cmd.MaxFrameBytes), StallAfter: cmd.StallAfter, Live: !isRegularFile(input),
	})
	if err != nil {
		return err
	}
	if cmd.JSON {
		err = json.NewEncoder(c.out).Encode(result)
	} else {
		_, err = fmt.Fprint(c.out, inspect.Report(result))
	}
	if err == nil && !result.Healthy() {
		return cli.ErrVerdict
	}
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
