package main

import (
	"fmt"

	"github.com/ssetap/ssetap/internal/soak/report"
)

type reportCommand struct {
	Dir      string `arg:"" help:"The results of a run or a watch."`
	Baseline string `arg:"" optional:"" help:"Earlier results to compare them with."`
}

func (c *reportCommand) Run(to console) error { return writeReport(c.Dir, c.Baseline, to) }

func writeReport(dir, baseline string, to console) error {
	path, err := report.Write(dir, baseline)
	if err == nil {
		_, _ = fmt.Fprintln(to.out, "Report:", path)
	}
	return err
}
