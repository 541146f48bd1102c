// Package prom runs a real Prometheus on loopback for a test.
package prom

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// Options says what Prometheus scrapes.
type Options struct {
	Targets          []string // Whole URLs. The instance label of each is its host and port.
	NativeHistograms bool     // With these on, Prometheus stores no _bucket, _count or _sum series for the tap.
	RuleFiles        []string // Absolute paths.
	// ScrapeInterval is also the time after which a scrape fails. The default is 250ms.
	ScrapeInterval string
	// Version3 runs the prometheus3 on PATH, which also takes OTLP under /api/v1/otlp.
	Version3 bool
}

// Prometheus is a running server.
type Prometheus struct {
	URL string
	t   testing.TB
}

// Start runs the prometheus on PATH until the test ends. It scrapes nothing for its first five seconds.
func Start(t testing.TB, o Options) *Prometheus {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, "prometheus.yml")
	harness.Must(t, os.WriteFile(config, o.config(t), 0o600))
	address, err := gateway.FreeAddress()
	harness.Must(t, err)
	args := []string{"--config.file", config, "--storage.tsdb.path", dir, "--web.listen-address", address}
	program := "prometheus"
	switch {
	case o.Version3:
		program = "prometheus3"
		args = append(args, "--web.enable-otlp-receiver", "--enable-feature", "created-timestamp-zero-ingestion")
	case o.NativeHistograms:
		args = append(args, "--enable-feature", "native-histograms")
	}
	process, err := gateway.Start(program, args, nil, nil)
	if err != nil {
		t.Fatalf("%v: run the tests with `make test`, which installs it", err)
	}
	t.Cleanup(process.Stop)

	p := &Prometheus{URL: "http://" + address, t: t}
	harness.Must(t, process.Await(t.Context(), "become ready", func() bool {
		_, err := gateway.Get(t.Context(), p.URL+"/-/ready")
		return err == nil
	}))
	return p
}

// For returns the same server for a subtest, so that a failed query ends that test and not its parent.
func (p *Prometheus) For(t testing.TB) *Prometheus { return &Prometheus{URL: p.URL, t: t} }

// config returns JSON, which Prometheus reads as YAML.
func (o Options) config(t testing.TB) []byte {
	type object = map[string]any
	var targets []object
	for _, target := range o.Targets {
		u, err := url.Parse(target)
		harness.Must(t, err)
		labels := object{"__metrics_path__": u.Path}
		for name, values := range u.Query() {
			labels["__param_"+name] = values[0]
		}
		targets = append(targets, object{"targets": []string{u.Host}, "labels": labels})
	}
	global := object{"scrape_interval": cmp.Or(o.ScrapeInterval, "250ms"), "evaluation_interval": "1s"}
	if o.Version3 {
		global["scrape_native_histograms"] = o.NativeHistograms
	}
	config, err := json.Marshal(object{
		"global":         global,
		"rule_files":     o.RuleFiles,
		"scrape_configs": []object{{"job_name": "ssetap", "static_configs": targets}},
	})
	harness.Must(t, err)
	return config
}

// Sample is one series of a query's result.
type Sample struct {
	Labels map[string]string
	Value  float64
}

// Query runs an instant query whose result is a vector of numbers. An invalid query ends the test.
func (p *Prometheus) Query(query string) []Sample {
	p.t.Helper()
	response, err := http.PostForm(p.URL+"/api/v1/query", url.Values{"query": {query}})
	harness.Must(p.t, err)
	defer func() { _ = response.Body.Close() }()
	var reply struct {
		Error string
		Data  struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any // The time, then the value as a string.
			}
		}
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	if err != nil || reply.Error != "" {
		p.t.Fatalf("%s: %s (decoding: %v)", query, reply.Error, err)
	}
	var samples []Sample
	for _, series := range reply.Data.Result {
		value, err := strconv.ParseFloat(fmt.Sprint(series.Value[1]), 64)
		if err != nil {
			p.t.Fatalf("%s gives histograms: wrap it in histogram_count or histogram_quantile", query)
		}
		samples = append(samples, Sample{series.Metric, value})
	}
	return samples
}

// Await waits until the query gives one series, with this value.
func (p *Prometheus) Await(want float64, query string) {
	p.t.Helper()
	harness.Eventually(p.t, func() error {
		got := p.Query(query)
		if len(got) != 1 || got[0].Value != want {
			return fmt.Errorf("%s is %v, want %v", query, got, want)
		}
		return nil
	})
}
