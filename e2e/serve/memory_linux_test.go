package serve

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// BenchmarkHeapTuning shows what the tap's tuning of the garbage collector is worth. GOGC=100 is Go's own setting.
func BenchmarkHeapTuning(b *testing.B) {
	const streams = 3000
	for name, variables := range map[string][]string{"tuned": nil, "GOGC=100": {"GOGC=100"}} {
		b.Run(name, func(b *testing.B) {
			tap := harness.StartTap(b, gateway.TapOptions{Env: variables})
			envoy := harness.StartEnvoy(b, gateway.EnvoyOptions{Config: harness.Observing.Config, Backend: startBackend(b), Tap: tap.Address})
			harness.Must(b, envoy.AwaitTaps(b.Context(), 1))
			atRest := residentKB(b, tap.PID(), "VmRSS")
			var running sync.WaitGroup
			for i := range streams {
				time.Sleep(time.Second / 1000)
				running.Go(func() { ask(b, envoy.URL, fmt.Sprint(i), "frames=5&gap=3s") })
			}
			// Short requests come and go meanwhile, and leave the garbage that decides how large the heap gets.
			for range streams / 20 {
				askModels(b, envoy.URL, 20)
			}
			running.Wait()
			b.ReportMetric((residentKB(b, tap.PID(), "VmHWM")-atRest)/streams, "KB/stream")
			b.ReportMetric(residentKB(b, tap.PID(), "VmRSS")/1e3, "MB-at-the-end")
			time.Sleep(7 * time.Second)
			b.ReportMetric(residentKB(b, tap.PID(), "VmRSS")/1e3, "MB-7s-later")
			for _, skipped := range tap.Metrics().Series("ssetap_skipped_total") {
				if n := skipped.GetCounter().GetValue(); n > 0 {
					b.Errorf("the figures are too low, since %v streams were skipped as %s", n, gateway.Label(skipped, "reason"))
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

func residentKB(b *testing.B, pid int, field string) (kilobytes float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	harness.Must(b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	_, err = fmt.Sscan(rest, &kilobytes)
	harness.Must(b, err)
	return kilobytes * 1.024
}
