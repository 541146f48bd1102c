package main

import (
	"fmt"
	"io"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/cli"
)

const maxConfigBytes = 256 << 20

type checkCommand struct {
	File string `arg:"" help:"An Envoy bootstrap or config dump, in YAML or JSON, or - for the standard input."`
}

func (cmd *checkCommand) Run(c console) error {
	file, done, err := c.open(cmd.File)
	if err != nil {
		return err
	}
	defer done()
	input, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if err != nil {
		return err
	}
	if len(input) > maxConfigBytes {
		return fmt.Errorf("%s is larger than %s", cmd.File, size(maxConfigBytes))
	}
	traps, err := envoy.Check(input, c.out)
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", cmd.File, err)
	case traps > 0:
		return cli.ErrVerdict
	}
	return nil
}
