package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

type checkCommand struct {
	Files          []string `arg:"" name:"file" help:"Bootstraps, config dumps, xDS files, Kubernetes manifests or Helm values, in YAML or JSON, or - for the standard input."`
	Fix            bool     `xor:"output" help:"Print a plain YAML bootstrap with the tap added and the traps mended. The file itself is not changed."`
	JSON           bool     `xor:"output" help:"Print the findings as JSON."`
	Ignore         []string `placeholder:"ID[=NAME]" help:"Leave out the findings with this id, everywhere or in the named route, cluster or listener. Repeatable."`
	StreamingRoute []string `placeholder:"NAME|/PATH" help:"A route that streams, by its name or a request path. Without this they are guessed. Repeatable."`
	TapAddress     string   `placeholder:"HOST:PORT" help:"Where Envoy reaches the tap, for a cluster that is added, if not at 127.0.0.1:9702. unix:PATH also works."`
}

func (cmd *checkCommand) Run(c console) error {
	var files []envoycheck.File
	for _, name := range cmd.Files {
		file, err := readConfig(c, name)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	options := envoycheck.Options{
		TapAddress:      cmd.TapAddress,
		Ignore:          cmd.Ignore,
		StreamingRoutes: cmd.StreamingRoute,
		FollowLinks:     cmd.Files[0] != "-",
	}
	run := cmd.check
	if cmd.Fix {
		run = cmd.fix
	}
	report, err := run(c, files, options)
	if err == nil && report.Traps > 0 {
		return cli.ErrVerdict
	}
	return err
}

func readConfig(c console, name string) (envoycheck.File, error) {
	input, done, err := c.open(name)
	if err != nil {
		return envoycheck.File{}, err
	}
	defer done()
	return envoycheck.ReadFile(name, input)
}

func (cmd *checkCommand) check(c console, files []envoycheck.File, o envoycheck.Options) (*envoycheck.Report, error) {
	report, err := envoycheck.Check(files, o)
	if err != nil {
		return nil, err
	}
	if cmd.JSON {
		return report, report.WriteJSON(c.out)
	}
	err = report.WriteText(c.out)
	if report.Fixable {
		_, _ = fmt.Fprintln(c.log, "ssetap: `ssetap check --fix FILE > NEW-FILE` makes the routine changes for you")
	}
	return report, err
}

// fix prints the mended file alone on the standard output, and what changed and what is left on the standard error.
func (cmd *checkCommand) fix(c console, files []envoycheck.File, o envoycheck.Options) (*envoycheck.Report, error) {
	if len(files) > 1 {
		return nil, errors.New("--fix takes one file")
	}
	fixed, err := envoycheck.Fix(files[0], o)
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(c.out, fixed.Text); err != nil {
		return nil, err
	}
	return fixed.Report, fixed.WriteSummary(c.log)
}
