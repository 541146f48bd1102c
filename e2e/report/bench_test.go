package report

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
)

var benchRecords = flag.Int("records", 1_000_000, "how many records BenchmarkReport reads")

// The targets of BenchmarkReport.
const (
	leastSpeedUp = 3
	mostMiB      = 200
	mostError    = 0.01
)

type cost struct {
	wall, cpu time.Duration
	peakMiB   float64
}

// measure takes the peak from the kernel, which gives it in KiB and never as less than this process's own size when
// the child was started.
func measure(b *testing.B, out io.Writer, program string, args ...string) cost {
	b.Helper()
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Stdout = out
	began := time.Now()
	harness.Must(b, cmd.Run())
	state := cmd.ProcessState
	return cost{time.Since(began), state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
}

// BenchmarkReport runs the command as a user would, and `jq -c .` on the same file.
func BenchmarkReport(b *testing.B) {
	ssetap := harness.Command(b, "ssetap")
	path, firstOutputs := writeDay(b, *benchRecords)
	for b.Loop() {
		var printed bytes.Buffer
		jq := measure(b, nil, "jq", "-c", ".", path)
		plain := measure(b, &printed, ssetap, "report", path, "--by", "upstream", "--json")
		heavy := measure(b, nil, ssetap, "report", path, "--by", "tenant", "--slo", "first_output=2s",
			"--split-at", noon.Format(time.RFC3339), "--html", filepath.Join(b.TempDir(), "report.html"))
		worstError := percentileError(b, printed.Bytes(), firstOutputs)
		b.Logf("jq %+v\nby replica %+v\nby 2,000 tenants, split, with a page %+v", jq, plain, heavy)

		speedUp := min(jq.wall.Seconds()/plain.wall.Seconds(), jq.cpu.Seconds()/plain.cpu.Seconds())
		peak := max(plain.peakMiB, heavy.peakMiB)
		b.ReportMetric(speedUp, "x-jq")
		b.ReportMetric(peak, "peak-MiB")
		b.ReportMetric(100*worstError, "%-error")
		if speedUp < leastSpeedUp || peak >= mostMiB || worstError > mostError {
			b.Errorf("%.1f times as fast as jq, in %.0f MiB, within %.2f%%: a target is missed", speedUp, peak, 100*worstError)
		}
	}
}

type summary struct {
	Groups []struct {
		Key   map[string]string
		Times map[string]map[string]float64
	}
}

// percentileError returns the largest relative error of any replica's percentiles.
func percentileError(t testing.TB, printed []byte, firstOutputs map[string][]float64) (worst float64) {
	var s summary
	harness.Must(t, json.Unmarshal(printed, &s))
	if len(s.Groups) != len(firstOutputs) {
		t.Fatalf("%d groups, want %d", len(s.Groups), len(firstOutputs))
	}
	for _, g := range s.Groups {
		exact := slices.Sorted(slices.Values(firstOutputs[g.Key["upstream"]]))
		for name, percent := range map[string]int{"p50": 50, "p90": 90, "p95": 95, "p99": 99} {
			want := exact[(percent*len(exact)+99)/100-1]
			worst = max(worst, math.Abs(g.Times["first_output_s"][name]/want-1))
		}
	}
	return worst
}
