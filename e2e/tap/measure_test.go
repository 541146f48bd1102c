package tap

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/testkit"
)

func TestStreamsPassUnchangedAndAreMeasured(t *testing.T) {
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address)
		for i, ending := range []string{"\n", "\r\n"} {
			as := func(frame string) string { return strings.ReplaceAll(frame, "\n", ending) }
			inRune := strings.Index(word, "é") + 1
			c := p.ask(t, envoy.URL)
			tap.Await(1, "ssetap_requests_waiting", "route", "llm")
			c.stream().send(as(": ping\n\n"), as(role), as(word)[:inRune], as(word)[inRune:], as(word))

			// While the stream runs.
			if metrics := tap.Await(float64(5*i+3), "ssetap_frames_total", "model", "m", "dialect", "openai_chat"); metrics.Sum("ssetap_streams_active") != 1 {
				t.Errorf("%v streams are active", metrics.Sum("ssetap_streams_active"))
			}
			c.end(as(finish), as(done))
			r := tap.Records(i + 1)[i]
			r.Expect(t, record{
				"version": 1, "route": "llm", "cluster": "backend", "upstream": p.address, "status": 200, "outcome": "complete", "model": "m",
				"frames": 5, "output_frames": 2, "keepalives": 1, "malformed": record{}, "irregular": record{}, "input_tokens": 7, "output_tokens": 2,
			})
			for _, field := range []string{"request_id", "started_at", "entry_delay_s", "headers_s", "first_frame_s", "first_output_s", "inter_frame_max_s"} {
				if r[field] == nil {
					t.Errorf("no %s in %v", field, r)
				}
			}
		}
		tap.Await(0, "ssetap_streams_active")
		page, err := gateway.Get(t.Context(), tap.MetricsURL)
		harness.Must(t, err)
		if all := fmt.Sprint(page, tap.Records(2), tap.Output()); strings.Contains(all, "SECRET") || strings.Contains(all, "héllo") {
			t.Errorf("a prompt, an output or a credential reached the telemetry:\n%s", all)
		}
		if strings.Contains(tap.Output(), "level=WARN") {
			t.Errorf("the shipped bootstrap drew a warning")
		}
	})
}

func TestFramesSplitAfterThePrefixUnderLoad(t *testing.T) {
	const requests, concurrency, words = 500, 32, 10
	for _, form := range []harness.Form{harness.Observing, harness.Inline} {
		t.Run(form.Name, func(t *testing.T) {
			backend, err := mock.New(mock.Config{Frames: words, Faults: mock.Faults{mock.SplitPrefix: 1}})
			harness.Must(t, err)
			address, stop, err := backend.Listen("127.0.0.1:0")
			harness.Must(t, err)
			defer stop()
			envoy, tap := harness.Start(t, form, address)
			post := func(base string) string {
				response, err := clients["HTTP/1"].Post(base+"/v1/chat/completions", "application/json", strings.NewReader(`{"model":"m","stream":true}`))
				if err != nil {
					return err.Error()
				}
				defer response.Body.Close()
				body, _ := io.ReadAll(response.Body)
				return string(body)
			}
			want := post("http://" + address)
			var workers sync.WaitGroup
			for worker := range concurrency {
				workers.Go(func() {
					for i := worker; i < requests; i += concurrency {
						if got := post(envoy.URL); got != want {
							t.Errorf("the client got %q", got)
						}
					}
				})
			}
			workers.Wait()

			tap.Await(requests, "ssetap_streams_total", "outcome", "complete")
			metrics := tap.Metrics()
			counts := map[string]float64{"requests_total": requests, "frames_total": requests * (words + 3), "malformed_frames_total": 0, "skipped_total": 0}
			if metrics.Sum("ssetap_pauses_total") == 0 { // Times that a pause distorts are left out.
				counts["first_frame_seconds"], counts["inter_frame_seconds"], counts["inter_output_seconds"] = requests, requests*(words+2), requests*(words-1)
			}
			for name, want := range counts {
				if got := metrics.Sum("ssetap_" + name); got != want {
					t.Errorf("%s is %v, want %v", name, got, want)
				}
			}
			if metrics.Sum("ssetap_split_frames_total") == 0 {
				t.Error("no frame reached the tap split, so the test proved nothing")
			}
		})
	}
}

func TestEachKindOfResponse(t *testing.T) {
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address)
		ask := func() *call { return p.ask(t, envoy.URL) }
		records := 0
		expect := func(want record) {
			t.Helper()
			records++
			tap.Records(records)[records-1].Expect(t, want)
		}

		for _, coding := range testkit.Codings {
			c := ask().stream("content-encoding", coding)
			for _, chunk := range testkit.Compress(coding, []byte(word), []byte(word), []byte(done)) {
				c.send(string(chunk))
			}
			c.end()
			expect(record{"outcome": "complete", "frames": 3, "malformed": record{}})
		}
		ask().stream("content-type", "application/json").end(word, done)
		expect(record{"outcome": "complete", "irregular": record{"wrong_content_type": 1}})
		ask().stream().end(word, word[:30])
		expect(record{"outcome": "truncated", "malformed": record{"unterminated": 1}, "abort_cause": nil})
		ask().stream().end("<html>\n", "</html>")
		expect(record{"outcome": "not_sse"})
		ask().respond(http.StatusTooManyRequests).end("slow down")
		expect(record{"skipped": "http_error", "status": 429, "outcome": nil})

		c := ask().stream("trailer", "x-sum").send(word, finish)
		c.writer.Header().Set("x-sum", "1")
		c.end()
		expect(record{"outcome": "complete", "irregular": record{"missing_done": 1}})

		c = ask().stream().send(word, done)
		c.leave()
		expect(record{"outcome": "complete", "frames": 2})

		// The tap lets go of these at once, while they are still open.
		c = ask().stream("content-type", "image/png")
		tap.Await(1, "ssetap_skipped_total", "reason", "not_stream")
		c.end("anything")
		c = ask().stream("content-encoding", "lzma")
		tap.Await(1, "ssetap_skipped_total", "reason", "unsupported_encoding")
		c.end("anything")

		metrics := tap.Await(0, "ssetap_streams_active")
		if requests, ended := metrics.Sum("ssetap_requests_total"), metrics.Sum("ssetap_requests_ended_total"); requests != ended {
			t.Errorf("%v requests, of which %v ended", requests, ended)
		}
	})
}

func TestStallsShowWhileTheyLast(t *testing.T) {
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address, "--stall-after", "1s")
		c := p.ask(t, envoy.URL).stream().send(word)
		harness.Eventually(t, func() error {
			if c.send(": ping\n\n"); tap.Metrics().Sum("ssetap_streams_stalled") != 1 {
				return fmt.Errorf("keep-alives hide the stall")
			}
			return nil
		})
		c.end(word + done)
		tap.Records(1)[0].Expect(t, record{"outcome": "complete", "stalls": 1})
		if metrics := tap.Await(0, "ssetap_streams_stalled"); metrics.Sum("ssetap_stalls_total") != 1 {
			t.Errorf("%v stalls", metrics.Sum("ssetap_stalls_total"))
		}
	})
}

func TestLabelsAndSkipHeaders(t *testing.T) {
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		const listed = "- exact: tracestate\n"
		indent := strings.Repeat(" ", 18)
		form = form.With(t, listed, listed+indent+"- exact: x-team\n"+indent+"- exact: x-pool\n"+indent+"- exact: x-probe\n")
		envoy, tap := harness.Start(t, form, p.address, "--skip-header", "X-Probe",
			"--label", "team=request:X-Team", "--label", "pool=response:x-pool", "--label", "replica=attribute:upstream.address")
		p.ask(t, envoy.URL, "x-probe", "1").stream().end(word, done)
		p.ask(t, envoy.URL, "x-team", "se\xffarch").stream("x-pool", "a").end(word, done)
		tap.Await(1, "ssetap_skipped_total", "reason", "excluded")
		tap.Await(1, "ssetap_streams_total", "team", "se\ufffdarch", "pool", "a", "replica", p.address)
		tap.Records(1)[0].Expect(t, record{"labels": record{"team": "se\ufffdarch", "pool": "a", "replica": p.address}})
	})
}
