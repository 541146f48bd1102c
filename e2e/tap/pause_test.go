package tap

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// The sleeps in this file are the lengths of faults, and no waits for events.

// frozen does work while the tap is stopped, which it is for at least this long.
func frozen(t *testing.T, tap *harness.Tap, length time.Duration, work func()) {
	t.Helper()
	harness.Must(t, tap.Signal(syscall.SIGSTOP))
	// The signal takes effect only when each of the tap's threads has next been scheduled.
	harness.Eventually(t, func() error {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", tap.PID()))
		if err == nil && !strings.Contains(string(stat), ") T ") {
			return fmt.Errorf("the tap still runs: %s", stat)
		}
		return nil
	})
	thaw := time.After(length)
	work()
	<-thaw
	harness.Must(t, tap.Signal(syscall.SIGCONT))
}

func TestAPauseCostsNoStreamItsLongestGap(t *testing.T) {
	const streams, gap = 100, 3 * time.Second
	p := newPuppet(t)
	envoy, tap := harness.Start(t, harness.Observing, p.address)
	var calls []*call
	for range streams {
		calls = append(calls, p.ask(t, envoy.URL).stream().send(word))
	}
	tap.Await(streams, "ssetap_frames_total")
	frozen(t, tap, 150*time.Millisecond, func() {
		for _, c := range calls {
			c.send(word)
		}
	})
	tap.Await(2*streams, "ssetap_frames_total")
	silence := time.After(gap)
	for _, c := range calls[2:] {
		c.end(done)
	}
	<-silence
	calls[0].end(done)
	calls[1].end(done)

	for i, r := range tap.Records(streams) {
		longest, _ := r["inter_frame_max_s"].(float64)
		if i >= streams-2 && longest < gap.Seconds()-0.5 || !strings.Contains(fmt.Sprint(r["uncertain"]), "inter_frame_max_s") {
			t.Errorf("record %d: %v", i, r)
		}
	}
	tap.Await(streams, "ssetap_inter_frame_max_seconds")
}

func TestAThrottledTapCountsRealStallsAndNoOthers(t *testing.T) {
	t.Parallel()
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		const each = 5
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address, "--stall-after", "2s")
		var stalling, steady []*call
		for range each {
			stalling = append(stalling, p.ask(t, envoy.URL, "x-request-id", "stalling").stream())
			steady = append(steady, p.ask(t, envoy.URL, "x-request-id", "steady").stream())
		}
		var throttle sync.WaitGroup
		over := make(chan struct{})
		defer throttle.Wait()
		defer close(over)
		throttle.Go(func() {
			for {
				_ = tap.Signal(syscall.SIGSTOP)
				time.Sleep(110 * time.Millisecond)
				_ = tap.Signal(syscall.SIGCONT)
				select {
				case <-time.After(40 * time.Millisecond):
				case <-over:
					return
				}
			}
		})

		for _, c := range stalling {
			c.send(word)
		}
		// The stalls must show while they last.
		harness.Eventually(t, func() error {
			for _, c := range steady {
				c.send(word)
			}
			if stalled := tap.Metrics().Sum("ssetap_streams_stalled"); stalled != each {
				return fmt.Errorf("%v streams are stalled", stalled)
			}
			return nil
		})
		for _, c := range steady {
			c.end(done)
		}
		time.Sleep(500 * time.Millisecond) // A silence is proven only to within a pause.
		for _, c := range stalling {
			c.end(done)
		}
		for _, r := range tap.Records(2 * each) {
			r.Expect(t, record{"outcome": "complete", "stalls": map[any]any{"stalling": 1}[r["request_id"]]})
		}
		tap.Await(each, "ssetap_stalls_total")
	})
}

func TestEnvoysStampsSeeThroughAFreeze(t *testing.T) {
	for _, version := range []string{gateway.EnvoyCurrent, gateway.EnvoyOldest} {
		t.Run(version, func(t *testing.T) {
			binary, err := gateway.PinnedEnvoy(t.Context(), version, os.Stderr)
			harness.Must(t, err)
			s := &scene{T: t, form: harness.Stamped, puppet: newPuppet(t), binary: binary}
			s.start(gateway.TapOptions{})
			s.ask().stream().end(done)
			s.tap.Records(1)

			// Envoy got each thing between the test's sending it and the other end's having it.
			var asked, first, second [2]time.Time
			between := func(times *[2]time.Time, action func()) {
				times[0] = time.Now()
				action()
				times[1] = time.Now()
			}
			frozen(t, s.tap, 500*time.Millisecond, func() {
				var c *call
				between(&asked, func() { c = s.ask() })
				time.Sleep(50 * time.Millisecond)
				between(&first, func() { c.stream().send(word) })
				time.Sleep(200 * time.Millisecond)
				between(&second, func() { c.end(word + done) })
			})

			r := s.tap.Records(2)[1]
			r.Expect(t, record{"outcome": "complete", "envoy_clock": true, "uncertain": nil})
			for field, ends := range map[string][2][2]time.Time{"first_output_s": {asked, first}, "inter_frame_max_s": {first, second}} {
				least, most := ends[1][0].Sub(ends[0][1]).Seconds(), ends[1][1].Sub(ends[0][0]).Seconds()
				if got, _ := r[field].(float64); got < least || got > most {
					t.Errorf("%s is %v, want %v to %v", field, got, least, most)
				}
			}
			s.tap.Await(2, "ssetap_inter_frame_seconds")
			s.tap.Await(1, "ssetap_first_output_seconds")
		})
	}
}
