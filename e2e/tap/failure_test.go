package tap

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// scene is a gateway whose tap is about to get into trouble.
type scene struct {
	*testing.T
	form   harness.Form
	puppet *puppet
	envoy  *gateway.Envoy
	tap    *harness.Tap
	binary string
}

// onEveryEnvoy runs a test in both forms, on the newest and the oldest Envoy that ssetap supports.
func onEveryEnvoy(t *testing.T, test func(*scene)) {
	for _, version := range []string{gateway.EnvoyCurrent, gateway.EnvoyOldest} {
		binary, err := gateway.PinnedEnvoy(t.Context(), version, os.Stderr)
		harness.Must(t, err)
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			harness.BothForms(t, func(t *testing.T, form harness.Form) {
				test(&scene{T: t, form: form, puppet: newPuppet(t), binary: binary})
			})
		})
	}
}

func (s *scene) startEnvoy(tap string) {
	s.envoy = harness.StartEnvoy(s, gateway.EnvoyOptions{Binary: s.binary, Config: s.form.Config, Backend: s.puppet.address, Tap: tap})
}

func (s *scene) start(o gateway.TapOptions) {
	s.tap = harness.StartTap(s, o)
	s.startEnvoy(s.tap.Address)
	harness.Must(s, s.envoy.AwaitTaps(s.Context(), 1))
}

func (s *scene) ask(headers ...string) *call { return s.puppet.ask(s.T, s.envoy.URL, headers...) }

// inFlight returns streams of which the tap has seen a frame and a half.
func (s *scene) inFlight(n int) (calls []*call) {
	for range n {
		calls = append(calls, s.ask().stream().send(word+word[:20]))
	}
	s.tap.Await(float64(n), "ssetap_frames_total")
	return calls
}

// finishAll ends those streams, and passes one that is new.
func (s *scene) finishAll(calls []*call) {
	for _, c := range calls {
		c.end(word[20:], finish, done)
	}
	s.ask().stream().end(word, done)
}

// expectObservation checks that Envoy finds the tap again by itself.
func (s *scene) expectObservation() {
	harness.Eventually(s, func() error {
		s.ask().stream().end(strings.Replace(word, `"m"`, `"later"`, 1), done)
		if s.tap.Metrics().Sum("ssetap_streams_total", "model", "later", "outcome", "complete") == 0 {
			return errors.New("observation has not resumed")
		}
		return nil
	})
	if metrics := s.tap.Await(0, "ssetap_streams_active"); metrics.Sum("ssetap_aborts_total") > 0 {
		s.Errorf("the tap blamed its own trouble on %v streams", metrics.Sum("ssetap_aborts_total"))
	}
}

func (s *scene) restart(address string) {
	s.tap = harness.StartTap(s, gateway.TapOptions{Args: []string{"--listen", address}})
	s.expectObservation()
}

func TestKilledAndRestarted(t *testing.T) {
	onEveryEnvoy(t, func(s *scene) {
		s.start(gateway.TapOptions{})
		calls := s.inFlight(6)
		harness.Must(s, s.tap.Signal(syscall.SIGKILL))
		s.finishAll(calls[:3])
		<-s.tap.Done()
		s.restart(s.tap.Address)
		s.finishAll(calls[3:])
	})
}

func TestTerminated(t *testing.T) {
	onEveryEnvoy(t, func(s *scene) {
		s.start(gateway.TapOptions{})
		calls, waiting := s.inFlight(5), s.ask()
		s.tap.Await(1, "ssetap_requests_waiting")
		harness.Must(s, s.tap.Signal(syscall.SIGTERM))
		if code := s.tap.ExitCode(); code != 0 {
			s.Errorf("ssetap exited with %d", code)
		}
		for _, r := range s.tap.Records(6) {
			r.Expect(s, record{"skipped": "shutdown", "outcome": nil})
		}
		waiting.stream().end(word, done)
		s.finishAll(calls)
		s.restart(s.tap.Address)
	})
}

func TestAbsentFromTheStart(t *testing.T) {
	onEveryEnvoy(t, func(s *scene) {
		address, err := gateway.FreeAddress()
		harness.Must(s, err)
		s.startEnvoy(address)
		open := s.ask().stream().send(word + word[:20])
		s.restart(address)
		s.finishAll([]*call{open})
	})
}

func TestFrozen(t *testing.T) {
	huge := strings.Repeat(word, 24<<20/len(word)) // More than every window and buffer on the way to the tap.
	onEveryEnvoy(t, func(s *scene) {
		s.start(gateway.TapOptions{})
		calls := s.inFlight(5)
		harness.Must(s, s.tap.Signal(syscall.SIGSTOP))
		calls[0].end(word[20:], huge, done)
		s.finishAll(calls[1:4])
		harness.Must(s, s.envoy.AwaitTaps(s.Context(), 0))
		harness.Must(s, s.tap.Signal(syscall.SIGCONT))
		s.finishAll(calls[4:])

		s.expectObservation()
		for _, r := range s.tap.Records(6) {
			if r["outcome"] != "complete" && (r["skipped"] != "disconnected" && r["skipped"] != "capacity" || r["tap_pause_s"] == nil) {
				s.Errorf("the tap does not own up to losing %v", r)
			}
		}
		if metrics := s.tap.Await(0, "ssetap_streams_active"); metrics.Sum("ssetap_pauses_total") == 0 || metrics.Sum("ssetap_skipped_total") == 0 {
			s.Error("the tap counted no pause, or no skipped stream")
		}
	})
}

// Too short for Envoy's keepalive, but inline it outlasts the default message timeout.
func TestBrieflyFrozen(t *testing.T) {
	onEveryEnvoy(t, func(s *scene) {
		s.form.Config = strings.Replace(s.form.Config, "message_timeout: 1s", "", 1)
		s.start(gateway.TapOptions{})
		began := time.Now()
		c := s.inFlight(1)[0]
		harness.Must(s, s.tap.Signal(syscall.SIGSTOP))
		thaw := time.After(400 * time.Millisecond) // The length of the fault, not a wait for an event.
		c.send(word[20:], word)
		<-thaw
		harness.Must(s, s.tap.Signal(syscall.SIGCONT))
		c.end(done)

		r := s.tap.Records(1)[0]
		if r["tap_pause_s"] == nil || r["outcome"] != "complete" && r["skipped"] != "disconnected" {
			s.Errorf("the record is %v", r)
		}
		if mean, _ := s.tap.Metrics().Mean("ssetap_inter_frame_max_seconds"); mean > time.Since(began).Seconds()-0.35 {
			s.Errorf("the pause went into the histograms as a gap of %v s", mean)
		}
		s.expectObservation()
	})
}

func TestCollectorDownAndRecordsBlocked(t *testing.T) {
	onEveryEnvoy(t, func(s *scene) {
		silent, err := net.Listen("tcp", "127.0.0.1:0") // It never answers.
		harness.Must(s, err)
		defer silent.Close()
		closed, err := gateway.FreeAddress()
		harness.Must(s, err)
		pipe := filepath.Join(s.TempDir(), "unread")
		harness.Must(s, syscall.Mkfifo(pipe, 0o600))
		s.start(gateway.TapOptions{Args: []string{"--records", pipe, "--shutdown-timeout", "500ms"}, Env: []string{
			"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://" + silent.Addr().String(), "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=http://" + closed,
			"OTEL_METRIC_EXPORT_INTERVAL=100", "OTEL_BSP_SCHEDULE_DELAY=10", "OTEL_BSP_MAX_QUEUE_SIZE=8", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=8",
		}})
		const streams = 300 // Their records are twice what a pipe holds.
		for range streams {
			s.ask().stream().end(word + done)
		}
		s.tap.Await(streams, "ssetap_streams_total", "outcome", "complete")
		harness.Must(s, s.tap.Signal(syscall.SIGTERM))
		if code := s.tap.ExitCode(); code != 0 || !strings.Contains(s.tap.Output(), "some telemetry was not flushed") {
			s.Errorf("ssetap exited with %d", code)
		}
	})
}

func TestLimitsShedObservationNotTraffic(t *testing.T) {
	endless := "data: " + strings.Repeat("x", 1<<20)
	onEveryEnvoy(t, func(s *scene) {
		s.start(gateway.TapOptions{Args: []string{"--max-streams", "3", "--max-held-bytes", "512KiB", "--max-body-rate", "4MiB"}})
		// Which limit comes first depends on the machine, so the tests in extproc name them.
		shed := func(n float64) {
			s.Helper()
			s.tap.Await(n, "ssetap_skipped_total", "reason", "capacity")
			s.tap.Await(n, "ssetap_limit_hits_total")
		}
		calls := s.inFlight(3)
		s.ask().stream().end(word, done)
		shed(1)
		calls[0].send(word[20:], endless)
		shed(2)
		calls[0].end(endless, "\n\n", done)
		calls[1].end(word[20:], strings.Repeat(word, 32<<20/len(word)), done)
		shed(3)
		s.ask().stream("content-encoding", "gzip").end(bomb())
		shed(4)

		// The token stream is still observed.
		calls[2].end(word[20:], done)
		s.tap.Await(1, "ssetap_streams_total", "outcome", "complete")
	})
}
