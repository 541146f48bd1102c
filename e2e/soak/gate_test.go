package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// once is one round with no pauses around it.
const once = " --rounds 1 --warmup 0s --quiet-gap 0s"

// passed returns whether each gate passed, by the name of its measure.
func passed(r *results.Results) map[string]bool {
	all := map[string]bool{}
	for _, verdict := range r.Gates {
		name, _, _ := strings.Cut(verdict.Gate, " ")
		all[name] = verdict.Passed
	}
	return all
}

// another returns a function that sends one request as some other user of the gateway would.
func another(t *testing.T, url string) func(header, value string) {
	request, err := load.Ask{API: "chat", Model: "m", Stream: true}.To(url)
	harness.Must(t, err)
	client := load.NewClient(time.Minute, true)
	t.Cleanup(client.Close)
	return func(header, value string) { client.Do(t.Context(), request.With(header, value), "other") }
}

func TestARunIsJudgedByItsOwnRequests(t *testing.T) {
	t.Parallel()
	envoy, tap := harness.Start(t, harness.Observing, backend(t, mock.Config{Frames: 4}))
	c := soak(t, "run --model m --requests 5 --concurrency 5 --max first_output_p50=1s --max malformed=0"+once,
		"--url", envoy.URL, "--metrics-url", tap.MetricsURL, "--header", "x-mock-first-frame: 3s")
	c.prints("Soaking")
	send := another(t, envoy.URL)
	for range 30 {
		send("x-mock-fault", "invalid_json")
	}
	r := c.results(1)
	equal(t, "gates", passed(r), map[string]bool{"first_output_p50": false, "malformed": true})
	if byTap := r.Overall.Figures["first_output"]; *r.Gates[0].Value < 3 || byTap.P50 > 1 || r.Overall.TapCoverage.Others == 0 {
		t.Errorf("the gate read %v; ssetap has %+v and %+v", *r.Gates[0].Value, byTap, r.Overall.TapCoverage)
	}
}

func TestAnIgnoredDefectFailsNoGateThoughTheTapCountsIt(t *testing.T) {
	t.Parallel()
	envoy, tap := harness.Start(t, harness.Observing, backend(t, mock.Config{Frames: 4}))
	soak(t, "run --model m --requests 3 --concurrency 3 --ignore-defect id_changed --max defects=0"+once,
		"--url", envoy.URL, "--metrics-url", tap.MetricsURL, "--header", "x-mock-fault: id_changed").exits(0)
}

func TestBufferingAndFreezesFailWithoutATap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flaw           string
		faults         mock.Faults
		noBurst, noGap bool
	}{
		"sound":     {"none", nil, true, true},
		"buffering": {"buffer", nil, false, true},
		"freezing":  {"none", mock.Faults{mock.Stall: 1}, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := mock.Config{Frames: 24, Interval: 50 * time.Millisecond, Stall: 3 * time.Second, Faults: c.faults}
			run := soak(t, "run --model m --requests 6 --concurrency 6 --min success_rate=1 --max bursts=0 "+
				"--max inter_frame_max=2s --slo gap=2s --min slo_met=99%"+once, "--url", standIn(t, c.flaw, backend(t, config)))
			r := run.results(map[bool]int{true: 0, false: 1}[c.noBurst && c.noGap])
			equal(t, "gates", passed(r), map[string]bool{"success_rate": true, "bursts": c.noBurst, "inter_frame_max": c.noGap, "slo_met": c.noGap})
			equal(t, "reconciliation", r.Reconciliation, nil)
			run.await("timeseries.json", `"client":`)
			run.await("summary.bench", "p99-first-output-ns")
		})
	}
}

func TestAWatchFailsWhenEnvoyCrashes(t *testing.T) {
	t.Parallel()
	envoy, tap := harness.Start(t, harness.Observing, backend(t, mock.Config{Frames: 2}))
	c := soak(t, "watch --min success_rate=0.999", "--metrics-url", tap.MetricsURL)
	c.prints("Watching")
	send := another(t, envoy.URL)
	for range 5 {
		send("x-mock-fault", "none")
	}
	tap.Records(5)
	var open sync.WaitGroup
	defer open.Wait()
	for range 50 {
		open.Go(func() { send("x-mock-interval", "1h") })
	}
	tap.Await(50, "ssetap_streams_active")
	harness.Must(t, envoy.Signal(os.Kill))
	tap.Await(50, "ssetap_requests_ended_total", "state", "unknown")
	harness.Must(t, c.Signal(os.Interrupt))
	c.exits(1)
	c.prints("success_rate >= 0.999 (100%: 50 of 55 requests are unknown to ssetap)")
	c.prints("5 of 5, or 100% (50 unknown)")
}

func TestALeakingGatewayFailsTheGrowthGates(t *testing.T) {
	t.Parallel()
	for flaw, status := range map[string]int{"none": 0, "leak": 1} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			url := standIn(t, flaw, backend(t, mock.Config{Frames: 4, Interval: 10 * time.Millisecond}))
			c := soak(t, "run --model m --requests 150 --concurrency 10 --warmup 0s --quiet-gap 200ms --sample-interval 50ms "+
				"--max gateway_rss_growth=20MiB --max gateway_heap_growth=10MiB --max gateway_goroutine_growth=50",
				"--url", url, "--gateway-metrics-url", url+"/metrics", "--gateway-pprof-url", url)
			r, sound := c.results(status), status == 0
			equal(t, "gates", passed(r), map[string]bool{"gateway_rss_growth": sound, "gateway_heap_growth": sound, "gateway_goroutine_growth": sound})
			t.Logf("growth over 300 streams: %+v", *r.GatewayGrowth)
			profiles, _ := filepath.Glob(filepath.Join(c.dir, "gateway", "profiles", "heap-round-*.pb.gz"))
			equal(t, "heap profiles", len(profiles), 6)
			c.await("gateway/timeseries.json", `"native_approx_bytes"`)
			c.await("gateway/summary.bench", "Unit steady-RSS-bytes better=lower assume=nothing")
			c.await("report.html", "Memory of the gateway")
		})
	}
}

func TestARegressionFailsAgainstABaseline(t *testing.T) {
	t.Parallel()
	url := "http://" + backend(t, mock.Config{Frames: 1})
	run := func(firstFrame string, more ...string) *command {
		return soak(t, "run --model m --requests 5 --concurrency 5 --warmup 0s --quiet-gap 0s --url "+url,
			append(more, "--header", "x-mock-first-frame: "+firstFrame)...)
	}
	earlier := run("500ms")
	earlier.exits(0)
	same, slower := run("500ms", "--baseline", earlier.dir, "--max", "regression=50%"), run("2s", "--baseline", earlier.dir)
	same.exits(0)
	slower.exits(1)
	slower.prints("Failed: regression <= 10%")
	slower.await("report.html", ">worse<")
	again := start(t, "report", same.dir, slower.dir)
	again.exits(0)
	same.await("report.html", ">better<")

	// The stored run had its first frames after 200 ms.
	old := soak(t, "run --requests 5 --concurrency 5 --first-frame 2s --frames 8 --baseline testdata/v1"+once)
	equal(t, "gates against the release's results", passed(old.results(1)), map[string]bool{"regression": false})
	old.prints(" went from ")
}

// Four slots serve four requests at once, and a fifth waits for about a second. At a rate, they serve just over four
// requests a second.
func TestARampFindsTheKneeOfTheMocksSlots(t *testing.T) {
	t.Parallel()
	for ramp, want := range map[string]string{
		"concurrency=2,4,8,12,16": "4 [true true false false]",
		"rate=2,3,8,9,10":         "3 [true true false false]",
	} {
		t.Run(ramp, func(t *testing.T) {
			t.Parallel()
			c := soak(t, "run --slots 4 --first-frame 50ms --interval 100ms --frames 10 --duration 2s --warmup 0s "+
				"--quiet-gap 0s --slo first_output=600ms --ramp "+ramp)
			r := c.results(0)
			var held []bool
			for _, round := range r.Rounds {
				held = append(held, round.Step.Held)
			}
			equal(t, "capacity and steps", fmt.Sprint(r.Ramp.Capacity, held), want)
			c.await("report.html", "Latency against load")
		})
	}
}

func TestAFewFreezesFailAgainstABaseline(t *testing.T) {
	t.Parallel()
	run := func(faults mock.Faults, more ...string) *command {
		url := "http://" + backend(t, mock.Config{Frames: 4, Interval: 20 * time.Millisecond, Stall: 2 * time.Second, Faults: faults})
		return soak(t, "run --model m --requests 120 --concurrency 40 --warmup 0s --quiet-gap 0s --url "+url, more...)
	}
	earlier := run(nil)
	earlier.exits(0)
	frozen := run(mock.Faults{mock.Stall: 0.05}, "--baseline", earlier.dir)
	frozen.exits(1)
	if row := regexp.MustCompile(`<tr class="bad"><td class="key">Longest gap of a stream p99.*>worse<`); !row.MatchString(frozen.await("report.html", "</html>")) {
		t.Error("the page does not call the longest gap worse")
	}
}

func TestAnInterruptedRampIsCutShort(t *testing.T) {
	t.Parallel()
	url := "http://" + backend(t, mock.Config{Frames: 1, FirstFrame: 200 * time.Millisecond})
	c := soak(t, "run --model m --ramp rate=100,100.5 --requests 200 --warmup 0s --quiet-gap 0s --min success_rate=1 --url "+url)
	c.await("requests.jsonl", `"phase":"round-2"`)
	harness.Must(t, c.Signal(os.Interrupt))
	c.exits(0)
	c.prints("holds up to at least 100 requests a second, where the ramp was cut short")
	c.await("report.html", ">Cut short<")
}

func TestARampInWhichNothingHoldsFails(t *testing.T) {
	t.Parallel()
	c := soak(t, "run --model m --ramp concurrency=1,2,3 --requests 3 --warmup 0s --quiet-gap 0s --min success_rate=1",
		"--url", "http://"+backend(t, mock.Config{Faults: mock.Faults{mock.HTTPError: 1}}))
	c.exits(1)
	c.prints("The objective held at no load")
}
