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
	"github.com/ssetap/ssetap/sse/record"
)

// objectives are flags of both `ssetap serve` and `ssetap report`. The slow and the stalled scenes miss them.
var objectives = []string{"--slo=first_output=1s", "--slo=gap=1s", "--slo=model=thinking:first_output=10s"}

// printReport runs `ssetap report` on the tap's records, as a user would.
func printReport(ctx context.Context, out io.Writer, records string) error {
	tap, err := gateway.FindTap()
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"report", filepath.Base(records), "--by=request_model"}, objectives)
	_, _ = fmt.Fprintf(out, "\nThe same traffic, from ssetap's records:\n\n$ ssetap %s\n", strings.Join(args, " "))
	var complaint bytes.Buffer
	report := exec.CommandContext(ctx, tap, args...)
	report.Dir, report.Stdout, report.Stderr = filepath.Dir(records), out, &complaint
	if err := report.Run(); err != nil {
		return fmt.Errorf("ssetap report: %w: %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}

// awaitRecords waits because the tap writes its records from a queue. If the time runs out, it returns what there is.
func awaitRecords(ctx context.Context, path string, want int) ([]record.Record, error) {
	for began := time.Now(); ; {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var records []record.Record
		for r, err := range record.Read(bytes.NewReader(text)) {
			if err == nil { // The last line may be half written.
				records = append(records, r)
			}
		}
		if len(records) >= want || time.Since(began) > settleTimeout || !load.Sleep(ctx, 50*time.Millisecond) {
			return records, nil
		}
	}
}
