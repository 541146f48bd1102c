// Package harness is what the end-to-end tests share: the built commands, and a real Envoy with a real tap.
package harness

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// patience bounds every wait for an event. It is only ever used up by a failing test.
const patience = 45 * time.Second

// Form is one of the shipped bootstraps.
type Form struct {
	Name   string
	Config string
}

// The shipped bootstraps. Stamped is Observing with times from Envoy's clock.
var (
	Observing = Form{"observing", envoy.Observing}
	Inline    = Form{"inline", envoy.Inline}
	Stamped   = Form{"stamped", envoy.Stamped}
)

// BothForms runs a parallel subtest for Observing and for Inline.
func BothForms(t *testing.T, test func(*testing.T, Form)) {
	t.Helper()
	for _, form := range []Form{Observing, Inline} {
		t.Run(form.Name, func(t *testing.T) {
			t.Parallel()
			test(t, form)
		})
	}
}

// With returns the form with the first old replaced, and fails if there is none.
func (f Form) With(t testing.TB, old, replacement string) Form {
	t.Helper()
	if !strings.Contains(f.Config, old) {
		t.Fatalf("the %s bootstrap has no %q", f.Name, old)
	}
	return Form{f.Name, strings.Replace(f.Config, old, replacement, 1)}
}

// WithoutAccessLog returns the form with no access log.
func (f Form) WithoutAccessLog(t testing.TB) Form {
	t.Helper()
	from, to := strings.Index(f.Config, "          access_log:"), strings.Index(f.Config, "          http_filters:")
	return f.With(t, f.Config[from:to], "")
}

// Root returns the top folder of the repository.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

var built sync.Map // Command name to a func() error.

// Command builds ssetap or ssesoak into the repository's bin folder, once, and returns its path.
func Command(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "bin", name)
	build, _ := built.LoadOrStore(name, sync.OnceValue(func() error {
		cmd := exec.Command("go", "build", "-o", path, "./cmd/"+name)
		cmd.Dir = Root()
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
		return nil
	}))
	Must(t, build.(func() error)())
	return path
}

// EnvoyBinary returns the Envoy under test. Without one the test fails; it never skips.
func EnvoyBinary(t testing.TB) string {
	t.Helper()
	path, err := gateway.FindEnvoy(t.Context(), os.Stderr)
	Must(t, err)
	return path
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until check returns nil, and fails with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Tap is a running ssetap that writes its records to a file.
type Tap struct {
	*gateway.Tap
	t       testing.TB
	records string
}

// StartTap runs `ssetap serve` until the test ends.
func StartTap(t testing.TB, o gateway.TapOptions) *Tap {
	t.Helper()
	records := filepath.Join(t.TempDir(), "records.jsonl")
	o.Binary = Command(t, "ssetap")
	o.Env = append([]string{"SSETAP_RECORDS=" + records}, o.Env...)
	tap, err := gateway.StartTap(t.Context(), o)
	Must(t, err)
	stopAtEnd(t, "ssetap", tap.Process)
	return &Tap{tap, t, records}
}

// StartEnvoy runs Envoy until the test ends.
func StartEnvoy(t testing.TB, o gateway.EnvoyOptions) *gateway.Envoy {
	t.Helper()
	if o.Binary == "" {
		o.Binary = EnvoyBinary(t)
	}
	e, err := gateway.StartEnvoy(t.Context(), o)
	Must(t, err)
	stopAtEnd(t, "Envoy", e.Process)
	return e
}

func stopAtEnd(t testing.TB, name string, p *gateway.Process) {
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			out := p.Output()
			t.Logf("%s printed:\n%s", name, out[max(0, len(out)-4000):])
		}
	})
}

// Start runs a tap with these flags, and an Envoy in front of the backend's address.
func Start(t testing.TB, form Form, backend string, tapFlags ...string) (*gateway.Envoy, *Tap) {
	t.Helper()
	tap := StartTap(t, gateway.TapOptions{Args: tapFlags})
	e := StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: backend, Tap: tap.Address})
	Must(t, e.AwaitTaps(t.Context(), 1))
	return e, tap
}

// Metrics scrapes the tap.
func (tap *Tap) Metrics() gateway.Metrics {
	tap.t.Helper()
	metrics, err := gateway.Scrape(tap.t.Context(), tap.MetricsURL)
	Must(tap.t, err)
	return metrics
}

// Await waits until the matching series add up to want, and returns that scrape.
func (tap *Tap) Await(want float64, name string, labels ...string) gateway.Metrics {
	tap.t.Helper()
	var metrics gateway.Metrics
	Eventually(tap.t, func() error {
		metrics = tap.Metrics()
		if got := metrics.Sum(name, labels...); got != want {
			return fmt.Errorf("%s%q is %v, want %v; streams: %v; skipped: %v", name, labels, got, want,
				nonZero(metrics, "ssetap_streams_total", "outcome"), nonZero(metrics, "ssetap_skipped_total", "reason"))
		}
		return nil
	})
	return metrics
}

func nonZero(metrics gateway.Metrics, name, label string) map[string]float64 {
	sums := map[string]float64{}
	for _, series := range metrics.Series(name) {
		if value := series.GetCounter().GetValue(); value > 0 {
			sums[gateway.Label(series, label)] += value
		}
	}
	return sums
}

// Record is a stream record as a user's program would read it.
type Record map[string]any

// Records waits for at least n records and returns all that have been written.
func (tap *Tap) Records(n int) []Record {
	tap.t.Helper()
	var records []Record
	Eventually(tap.t, func() error {
		file, err := os.Open(tap.records)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		records = nil
		for lines := bufio.NewScanner(file); lines.Scan(); {
			var record Record
			if err := json.Unmarshal(lines.Bytes(), &record); err != nil {
				return err
			}
			records = append(records, record)
		}
		if len(records) < n {
			return fmt.Errorf("%d records, want %d", len(records), n)
		}
		return nil
	})
	return records
}

// Expect compares fields by their printed form. A nil value means that the field is absent.
func (r Record) Expect(t testing.TB, want Record) {
	t.Helper()
	for field, value := range want {
		if got := r[field]; fmt.Sprint(got) != fmt.Sprint(value) {
			t.Errorf("%s is %v, want %v, in %v", field, got, value, r)
		}
	}
}
