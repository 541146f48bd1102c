// Package router runs examples/semantic-router through real Envoy, with a stand-in for the router.
package router

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/mock"
	"github.com/ssetap/ssetap/internal/rig"
)

func example(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(harness.Root(), "examples", "semantic-router", name))
	harness.Must(t, err)
	return string(text)
}

// start runs the example as it is shipped, on free ports, with these labels added.
func start(t *testing.T, labels string) (url string, tap *harness.Tap) {
	t.Helper()
	server, err := mock.New(mock.Config{Frames: 5, FirstFrame: 100 * time.Millisecond, Interval: 100 * time.Millisecond})
	harness.Must(t, err)
	backend, stop, err := server.Listen("127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(stop)

	env := strings.Replace(example(t, "ssetap.env"), "SSETAP_LABEL=", "SSETAP_LABEL="+labels, 1)
	tap = harness.StartTap(t, rig.TapOptions{Env: regexp.MustCompile(`(?m)^SSETAP_.*`).FindAllString(env, -1)})
	form := harness.Form{Name: "semantic-router", Config: example(t, "envoy.yaml")}.
		With(t, "port_value: 8801", "port_value: 0").With(t, "port_value: 50051", "port_value: "+startStandIn(t))
	e := harness.StartEnvoy(t, rig.EnvoyOptions{Config: form.Config, Backend: backend, Tap: tap.Address})
	harness.Must(t, e.AwaitTaps(t.Context(), 1))
	return e.URL, tap
}

func chat(t *testing.T, url, prompt string, header http.Header) (string, http.Header) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url+"/v1/chat/completions",
		strings.NewReader(fmt.Sprintf(`{"model":"auto","stream":true,"messages":[{"role":"user","content":%q}]}`, prompt)))
	harness.Must(t, err)
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	if !strings.HasSuffix(string(body), "data: [DONE]\n\n") {
		t.Fatalf("the client got %s: %s", response.Status, body)
	}
	return string(body), response.Header
}

func TestTheExampleHasNoTrap(t *testing.T) {
	var report strings.Builder
	_, err := envoy.Check([]byte(example(t, "envoy.yaml")), &report)
	harness.Must(t, err)
	if report.String() != "0 traps, 0 notes.\n" {
		t.Error(&report)
	}
}

func TestARoutedStreamHasTheRoutersLabelsAndItsDelay(t *testing.T) {
	url, tap := start(t, "")
	body, _ := chat(t, url, "new", http.Header{})
	record := tap.Records(1)[0]
	record.Expect(t, harness.Record{
		"outcome": "complete", "output_frames": 5, "bytes": len(body), "route": "llm",
		"labels": map[string]string{"selected_model": "large", "decision": "math", "response_path": "upstream"},
	})
	// Half of each, because a busy machine can make the tap late for the start of either.
	if headers, _ := record["headers_s"].(float64); headers < routingDelay.Seconds()/2 {
		t.Errorf("the headers took %v s, which leaves out the routing", headers)
	}
	if gap, _ := record["inter_output_mean_s"].(float64); gap < 0.05 {
		t.Errorf("the mean gap is %v s, so the router buffered the stream", gap)
	}
}

func TestACacheHitStaysApartFromGeneratedStreams(t *testing.T) {
	url, tap := start(t, "")
	if body, _ := chat(t, url, cachedPrompt, http.Header{}); body != cachedAnswer {
		t.Errorf("the client got %q", body)
	}
	tap.Records(1)[0].Expect(t, harness.Record{"outcome": "complete", "frames": 3, "coalesced_frames": 2, "inter_frame_max_s": 0, "upstream": nil})
	chat(t, url, "new", http.Header{})
	metrics := tap.Await(2, "ssetap_streams_total", "outcome", "complete")
	if gap, found := metrics.Mean("ssetap_inter_output_seconds", "response_path", "cache"); !found || gap != 0 {
		t.Errorf("the cache hit's mean gap is %v (found: %v), want 0", gap, found)
	}
	if gaps := metrics.Sum("ssetap_inter_output_seconds", "response_path", "upstream"); gaps != 4 {
		t.Errorf("the generated stream has %v gaps, want its own 4", gaps)
	}
}

func TestTheRoutersOwnRequestsAreSkipped(t *testing.T) {
	url, tap := start(t, "")
	chat(t, url, "new", http.Header{"X-Vsr-Looper-Request": {"true"}})
	if streams := tap.Await(1, "ssetap_skipped_total", "reason", "excluded").Sum("ssetap_streams_total"); streams != 0 {
		t.Errorf("%v streams were measured", streams)
	}
}

func TestTheRoutersSecretsDoNotReachTheTap(t *testing.T) {
	url, tap := start(t, "leak=response:x-vsr-internal-auth,looper_leak=request:x-vsr-looper-secret,")
	if _, header := chat(t, url, "new", http.Header{"X-Vsr-Looper-Secret": {secret}}); header.Get("x-vsr-internal-auth") != secret {
		t.Fatal("the secret did not pass through Envoy")
	}
	if record := fmt.Sprint(tap.Records(1)[0]); strings.Contains(record, secret) {
		t.Errorf("the tap read it: %s", record)
	}
}

func TestRoutingOutlivesTheTap(t *testing.T) {
	url, tap := start(t, "")
	tap.Stop()
	if _, header := chat(t, url, "new", http.Header{}); header.Get("x-vsr-selected-model") != "large" {
		t.Errorf("the response was not routed: %v", header)
	}
}
