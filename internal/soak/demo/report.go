package demo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
)

// objectives are flags of both `ssetap serve` and `ssetap report`. The slow and the stalled scenes miss them.
var objectives = []string{"--slo=first_output=1s", "--slo=gap=1s"}

// printReport runs `ssetap report` on the tap's records, as a user would, once the file holds this many.
func printReport(ctx context.Context, out io.Writer, records string, requests int) error {
	tap, err := gateway.FindTap()
	if err != nil {
		return err
	}
	if err := awaitLines(ctx, records, requests); err != nil {
		return err
	}
	args := slices.Concat([]string{"report", filepath.Base(records), "--by=model"}, objectives)
	_, _ = fmt.Fprintf(out, "\nThe same traffic, from ssetap's records:\n\n$ ssetap %s\n", strings.Join(args, " "))
	var complaint bytes.Buffer
	report := exec.CommandContext(ctx, tap, args...)
	report.Dir, report.Stdout, report.Stderr = filepath.Dir(records), out, &complaint
	if err := report.Run(); err != nil {
		return fmt.Errorf("ssetap report: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}

// awaitLines waits because the tap counts a request before it writes its record. If the time runs out, the report
// shows what there is.
func awaitLines(ctx context.Context, path string, lines int) error {
	for began := time.Now(); time.Since(began) < settleTimeout && ctx.Err() == nil; {
		text, err := os.ReadFile(path)
		if err != nil || bytes.Count(text, []byte("\n")) >= lines {
			return err
		}
		load.Sleep(ctx, 50*time.Millisecond)
	}
	return nil
}
