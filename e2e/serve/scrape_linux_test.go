package serve

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/sse/record"
)

var (
	baseline = flag.String("baseline", "", "another ssetap program for BenchmarkScrape to compare with")
	rounds   = flag.Int("rounds", 5, "how many turns each tap gets in BenchmarkScrape")
)

const (
	pacedStreams = 100
	openMetrics  = "application/openmetrics-text;version=1.0.0"
)

var formats = []struct{ name, accept string }{
	{"text", "text/plain"},
	{"OpenMetrics", openMetrics},
	{"protobuf", "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited"},
}

// contender is a tap with many label sets, behind an Envoy of its own.
type contender struct {
	name     string
	tap      *gateway.Tap
	envoyURL string
	records  string
	series   int

	cpu        map[string][]float64     // Milliseconds for each scrape, by format.
	clientGaps map[string]time.Duration // The longest of each paced stream, by its request id.
}

// BenchmarkScrape tells what a scrape costs, and how much it disturbs the timing of streams. The taps take turns.
func BenchmarkScrape(b *testing.B) {
	backend := startBackend(b)
	contenders := []*contender{startContender(b, "this", harness.Command(b, "ssetap"), backend, 2000)}
	if *baseline != "" {
		for _, sets := range []int{200, 2000} {
			contenders = append(contenders, startContender(b, "baseline", *baseline, backend, sets))
		}
	}
	for round := range *rounds {
		for _, c := range contenders {
			for _, format := range formats {
				before := cpuOf(b, c.tap.PID())
				c.scrape(b, format.accept)
				c.cpu[format.name] = append(c.cpu[format.name], (cpuOf(b, c.tap.PID())-before).Seconds()*1e3)
			}
		}
		contenders[0].pace(b, fmt.Sprint("quiet", round))
		for _, c := range contenders[:min(2, len(contenders))] {
			c.whileScraped(b, func() { c.pace(b, fmt.Sprint("scraped", round)) })
		}
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nCPU of a scrape\tformat\tseries\tms\tµs for each series")
	for _, format := range formats {
		for _, c := range contenders {
			ms := quantile(c.cpu[format.name], 0.5)
			fmt.Fprintf(table, "%s\t%s\t%d\t%.0f\t%.2f\n", c.name, format.name, c.series, ms, ms*1e3/float64(c.series))
		}
	}
	fmt.Fprintln(table, "\nError of the longest gap\ttap\tp50, ms\tp99, ms")
	for _, c := range contenders {
		for _, kind := range []string{"quiet", "scraped"} {
			if errors := c.gapErrors(b, kind); len(errors) > 0 {
				fmt.Fprintf(table, "%s\t%s\t%.2f\t%.2f\n", c.name, kind, quantile(errors, 0.5), quantile(errors, 0.99))
			}
		}
	}
	harness.Must(b, table.Flush())
}

func startContender(b *testing.B, name, binary, backend string, sets int) *contender {
	c := &contender{
		name: fmt.Sprintf("%s, %d sets", name, sets), records: filepath.Join(b.TempDir(), "records.jsonl"),
		cpu: map[string][]float64{}, clientGaps: map[string]time.Duration{},
	}
	var err error
	c.tap, err = gateway.StartTap(b.Context(), gateway.TapOptions{
		Binary: binary, Args: []string{"--records", c.records, "--max-label-sets", "5000"},
		Env: []string{"SSETAP_MAX_MODELS=2500"}, // A program that lacks the flag ignores the variable.
	})
	harness.Must(b, err)
	b.Cleanup(c.tap.Stop)
	envoy := harness.StartEnvoy(b, gateway.EnvoyOptions{Config: harness.Observing.Config, Backend: backend, Tap: c.tap.Address})
	harness.Must(b, envoy.AwaitTaps(b.Context(), 1))
	c.envoyURL = envoy.URL
	askModels(b, c.envoyURL, sets)

	// A series is a line of the text format, which is what Prometheus stores without native histograms.
	page := c.get(b, "text/plain")
	defer page.Close()
	text, err := io.ReadAll(page)
	harness.Must(b, err)
	c.series = bytes.Count(text, []byte("\nssetap_"))
	return c
}

func (c *contender) get(b *testing.B, accept string, encodings ...string) io.ReadCloser {
	request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, c.tap.MetricsURL, nil)
	request.Header = http.Header{"Accept": {accept}, "Accept-Encoding": encodings}
	response, err := client.Do(request)
	harness.Must(b, err)
	return response.Body
}

// scrape asks for gzip, as Prometheus does. It does not unpack it, since Prometheus has cores of its own for that.
func (c *contender) scrape(b *testing.B, accept string) {
	page := c.get(b, accept, "gzip")
	defer page.Close()
	_, err := io.Copy(io.Discard, page)
	harness.Must(b, err)
}

func (c *contender) whileScraped(b *testing.B, work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-done:
			return
		case <-ticks:
			c.scrape(b, openMetrics)
		}
	}
}

// pace runs streams of 20 frames a second for 4 s.
func (c *contender) pace(b *testing.B, prefix string) {
	var mu sync.Mutex
	var running sync.WaitGroup
	for i := range pacedStreams {
		time.Sleep(50 * time.Millisecond / pacedStreams)
		running.Go(func() {
			id := fmt.Sprint(prefix, "-", i)
			gap := ask(b, c.envoyURL, id, "model=model-0&frames=80&gap=50ms")
			mu.Lock()
			defer mu.Unlock()
			c.clientGaps[id] = gap
		})
	}
	running.Wait()
}

// gapErrors returns by how many milliseconds the tap's longest gap differs from the client's, for each stream.
func (c *contender) gapErrors(b *testing.B, prefix string) (errors []float64) {
	c.tap.Stop()
	text, err := os.ReadFile(c.records)
	harness.Must(b, err)
	for r, err := range record.Read(bytes.NewReader(text)) {
		harness.Must(b, err)
		gap, isPaced := c.clientGaps[r.RequestID]
		switch {
		case !isPaced || !strings.HasPrefix(r.RequestID, prefix):
		case r.Outcome != record.Complete || r.InterFrameMax == nil:
			errors = append(errors, math.Inf(1))
		default:
			errors = append(errors, math.Abs(*r.InterFrameMax-gap.Seconds())*1e3)
		}
	}
	return errors
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1))]
}

func cpuOf(b *testing.B, pid int) time.Duration {
	var used unix.Timespec
	harness.Must(b, unix.ClockGettime(int32(^pid<<3|2), &used)) // The kernel's id for that process's CPU clock.
	return time.Duration(used.Nano())
}
