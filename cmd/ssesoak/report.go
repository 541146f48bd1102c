package main

import (
	"fmt"

	"github.com/ssetap/ssetap/internal/soak/report"
)

type reportCommand struct {
	Dir      string `arg:"" help:"The results of a run or a watch."`
	Baseline string `arg:"" optional:"" help:"Earlier results to compare them with."`
}

func (c *reportCommand) Run(to console) error {
	path, verdict, err := report.Write(c.Dir, c.Baseline)
	if err == nil {
		_, _ = fmt.Fprintf(to.out, "%s\nReport: %s\n", verdict, path)
	}
	return err
}
