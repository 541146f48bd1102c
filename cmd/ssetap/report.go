package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/summary/stored"
	"github.com/ssetap/ssetap/internal/tap/report"
	"github.com/ssetap/ssetap/sse/record"
)

type reportCommand struct {
	By      []string `default:"route,upstream" placeholder:"NAME" help:"Group by these fields of the record, labels or --field names. The default is route,upstream."`
	Where   []string `sep:"none" placeholder:"NAME=VALUE" xor:"where" help:"Keep only the requests with this value. Repeat a name for either value."`
	Since   moment   `placeholder:"TIME" help:"Keep the requests that began at or after this time, such as 14:05 or yesterday, or within this age, such as 2h."`
	Until   moment   `placeholder:"TIME" help:"Keep the requests that began before this time."`
	SplitAt moment   `placeholder:"TIME" xor:"split" help:"Compare the requests before this time with those after."`
	SLO     []string `placeholder:"[SCOPE:]LIMIT=DURATION" help:"Judge again by these limits, as serve takes them: first_output, gap, time_per_output_token or duration. Repeatable."`
	Request *string  `placeholder:"ID" xor:"where,split,html" help:"Describe the requests with this request id or trace id."`
	Top     int      `default:"20" help:"Show this many rows in each table. JSON has all."`
	JSON    bool     `help:"Print JSON instead of tables."`
	HTML    string   `placeholder:"FILE" xor:"html" help:"Also write one self-contained page with plots."`
	Files   []string `arg:"" name:"file" help:"Records, plain or gzip, in any order, or - for the standard input."`
}

// moment is a flag that holds a time.
type moment struct{ time.Time }

// UnmarshalText reads the flag's value.
func (m *moment) UnmarshalText(text []byte) (err error) {
	m.Time, err = report.ParseTime(string(text), time.Now())
	return err
}

func (cmd *reportCommand) Run(ctx context.Context, c console) error {
	options, err := cmd.options()
	if err != nil {
		return err
	}
	// What stays in memory has few pointers, so to collect garbage sooner costs little time and saves much room.
	defer debug.SetGCPercent(debug.SetGCPercent(60))
	sources, err := stored.Files(cmd.Files, c.in)
	if err != nil {
		return err
	}
	progress := report.NewProgress(terminalOrNothing(c.log), sources)
	if cmd.Request != nil {
		lookup, err := report.Find(ctx, sources, *cmd.Request, options)
		progress.Clear()
		if err != nil {
			return err
		}
		return cmd.print(c.out, lookup, lookup.Text(), len(lookup.Records) > 0 && !lookup.Input.Incomplete)
	}
	summary, err := report.Summarize(ctx, sources, options)
	progress.Clear()
	if err != nil {
		return err
	}
	// The page comes first, because printing into a pipe that `head` has closed ends the process. The tables are
	// printed even if the page cannot be written, since the input may not be there to read again.
	pageErr := cmd.writePage(summary)
	answered := len(summary.Groups) > 0 && !summary.Input.Incomplete
	printErr := cmd.print(c.out, summary, summary.Text(cmd.Top), answered)
	return cmp.Or(pageErr, printErr)
}

func (cmd *reportCommand) options() (report.Options, error) {
	options := report.Options{
		By: cmd.By, Since: cmd.Since.Time, Until: cmd.Until.Time, SplitAt: cmd.SplitAt.Time,
		Plots: cmd.HTML != "", Files: cmd.Files,
	}
	switch {
	case cmd.Top < 1:
		return options, errors.New("--top must be at least 1")
	case len(cmd.By) == 0:
		return options, errors.New("--by needs a name, such as upstream")
	case cmd.Request != nil && *cmd.Request == "":
		return options, errors.New("--request needs an id")
	case cmd.HTML == "-":
		return options, errors.New("--html needs a file's name, since the tables go to the standard output")
	case holdsOtherData(cmd.HTML):
		return options, fmt.Errorf("--html would overwrite %s, whose name does not end in .html", cmd.HTML)
	}
	var whereErr, sloErr error
	options.Where, whereErr = report.ParseFilter(cmd.Where...)
	options.Objectives, sloErr = record.ParseObjectives(cmd.SLO...)
	return options, errors.Join(whereErr, sloErr, options.Validate())
}

// holdsOtherData guards against `ssetap report --html *.jsonl`, which takes the first file for the page's name.
func holdsOtherData(page string) bool {
	info, err := os.Stat(page)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0 && !strings.HasPrefix(filepath.Ext(page), ".htm")
}

// print writes the result or its text. It returns cli.ErrVerdict unless that answers the question in full.
func (cmd *reportCommand) print(out io.Writer, result any, text string, answered bool) error {
	var err error
	if cmd.JSON {
		err = json.NewEncoder(out).Encode(result)
	} else {
		_, err = io.WriteString(out, text)
	}
	if err == nil && !answered {
		return cli.ErrVerdict
	}
	return err
}

func (cmd *reportCommand) writePage(summary *report.Report) error {
	if cmd.HTML == "" {
		return nil
	}
	var page bytes.Buffer
	err := summary.WriteHTML(&page, cmd.Top)
	if err == nil {
		err = os.WriteFile(cmd.HTML, page.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}

// terminalOrNothing takes any character device for a terminal. The only other likely one is /dev/null.
func terminalOrNothing(w io.Writer) io.Writer {
	file, isFile := w.(*os.File)
	if !isFile {
		return io.Discard
	}
	if info, err := file.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return io.Discard
	}
	return w
}
