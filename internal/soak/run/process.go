package run

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/results"
)

const (
	scrapeTimeout  = 5 * time.Second
	profileTimeout = 30 * time.Second
	// steadySpan is the end of a round over which memory and goroutines are averaged, if the round is twice as long.
	steadySpan = time.Minute
)

// process is a Go program that is scraped: ssetap, or the gateway under test.
type process struct {
	name                 results.Process
	metricsURL, pprofURL string

	scraping  sync.Mutex // Held over a scrape and its use, so that they apply in order.
	previous  gateway.Metrics
	scrapedAt time.Time // Of previous.
	failing   bool      // The latest scrape failed.

	usage usage // The recorder's lock guards it.
}

// follow takes the first scrape of a process. It returns nil if there is no URL.
func follow(ctx context.Context, name results.Process, metricsURL, pprofURL string) (*process, error) {
	if metricsURL == "" {
		return nil, nil
	}
	p := &process{name: name, metricsURL: metricsURL, pprofURL: pprofURL, scrapedAt: time.Now()}
	first, err := p.scrape(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s's metrics: %w", name, err)
	}
	p.previous = first
	return p, nil
}

func (p *process) scrape(ctx context.Context) (gateway.Metrics, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scrapeTimeout)
	defer cancel()
	metrics, err := gateway.Scrape(ctx, p.metricsURL)
	if err != nil {
		return nil, scrubbed(err, p.metricsURL)
	}
	required, expected := []string{"ssetap_build_info"}, "ssetap's /metrics"
	if p.name == results.Gateway {
		required = []string{"go_goroutines", "go_memstats_heap_alloc_bytes", "process_resident_memory_bytes"}
		expected = "the /metrics of a Go process with Prometheus's Go and process collectors"
	}
	for _, name := range required {
		if metrics[name] == nil {
			return nil, fmt.Errorf("%s has no %s, so it is not %s", redact(p.metricsURL), name, expected)
		}
	}
	return metrics, nil
}

// heapProfile returns the heap as it is after a collection.
func (p *process) heapProfile(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), profileTimeout)
	defer cancel()
	base, _, _ := strings.Cut(strings.TrimSuffix(p.pprofURL, "/"), "/debug/pprof")
	url := base + "/debug/pprof/heap?gc=1"
	profile, err := gateway.Get(ctx, url)
	if err != nil {
		return nil, scrubbed(err, url)
	}
	return []byte(profile), nil
}

func memoryOf(m gateway.Metrics) *results.Memory {
	memory := &results.Memory{
		RSS: m.Sum("process_resident_memory_bytes"), Goroutines: m.Sum("go_goroutines"),
		Sys: m.Sum("go_memstats_sys_bytes"), Released: m.Sum("go_memstats_heap_released_bytes"),
		HeapAlloc: m.Sum("go_memstats_heap_alloc_bytes"), HeapInuse: m.Sum("go_memstats_heap_inuse_bytes"),
		CPU: m.Sum("process_cpu_seconds_total"),
	}
	memory.GoTotal = memory.Sys - memory.Released
	memory.NativeApprox = memory.RSS - memory.GoTotal
	return memory
}

// usage follows a process through one round's load.
type usage struct {
	results.Resources
	recent []results.Sample // Those within steadySpan of the latest.
}

func (u *usage) add(s results.Sample) {
	if u.Samples == 0 || s.HeapAlloc < u.GCLive {
		u.GCLive = s.HeapAlloc
	}
	u.Samples++
	u.PeakRSS = max(u.PeakRSS, s.RSS)
	u.recent = append(u.recent, s)
	u.keepLast(steadySpan)
}

func (u *usage) keepLast(span time.Duration) {
	latest := u.recent[len(u.recent)-1].Time
	u.recent = slices.DeleteFunc(u.recent, func(s results.Sample) bool { return latest.Sub(s.Time) > span })
}

// finish averages the end of a round of this length. It leaves out at least the first half, in which the process
// is still taking up the load.
func (u *usage) finish(length time.Duration) {
	if u.Samples == 0 {
		return
	}
	u.keepLast(length / 2)
	var rss, goroutines float64
	for _, s := range u.recent {
		rss += s.RSS
		goroutines += s.Goroutines
	}
	n := float64(len(u.recent))
	u.SteadyRSS, u.GoroutinesSteady = math.Round(rss/n), math.Round(goroutines/n)
}
