package tap

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/testkit"
)

func TestReplayedAnswersCostOnlyThemselves(t *testing.T) {
	const replayers, others, maxReplays = 6, 60, 2000
	replayed := strings.Replace(word, `"m"`, `"replayed"`, 1)
	replay := strings.Repeat(replayed, 2<<20/len(replayed)) + done
	for _, form := range []harness.Form{harness.Observing, harness.Inline} {
		t.Run(form.Name, func(t *testing.T) {
			p := newPuppet(t)
			backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("x-call") != "" {
					p.ServeHTTP(w, r)
					return
				}
				w.Header().Set("content-type", "text/event-stream")
				io.WriteString(w, replay)
			}))
			t.Cleanup(backend.Close)
			envoy, tap := harness.Start(t, form, backend.Listener.Addr().String(), "--max-body-rate", "4MiB")

			var flood sync.WaitGroup
			var replays atomic.Int64
			defer flood.Wait()
			defer replays.Store(maxReplays)
			for range replayers {
				flood.Go(func() {
					for replays.Add(1) < maxReplays {
						response, err := clients["HTTP/1"].Post(envoy.URL+"/v1/chat/completions", "", nil)
						if err != nil {
							t.Error(err)
							return
						}
						if n, err := io.Copy(io.Discard, response.Body); n != int64(len(replay)) || err != nil {
							t.Errorf("a client got %d bytes and %v", n, err)
						}
						response.Body.Close()
					}
				})
			}
			tap.Records(30) // Most of these were shed.
			for range others {
				p.ask(t, envoy.URL).stream().end(word, word, done)
			}
			if tap.Await(others, "ssetap_streams_total", "model", "m", "outcome", "complete").Sum("ssetap_skipped_total", "reason", "capacity") < 10 {
				t.Error("there was no flood")
			}
		})
	}
}

func TestManySmallZstdStreamsAreAllObserved(t *testing.T) {
	const streams = 500
	chunks := testkit.Compress("zstd", []byte(word), []byte(done))
	chunks[0][5] = 13 << 3 // This declares a window of 8 MiB, as a server does that cannot know the length.
	p := newPuppet(t)
	envoy, tap := harness.Start(t, harness.Observing, p.address)
	var calls []*call
	for range streams {
		calls = append(calls, p.ask(t, envoy.URL).stream("content-encoding", "zstd").send(string(chunks[0])))
	}
	tap.Await(streams, "ssetap_frames_total")
	for _, c := range calls {
		c.end(string(chunks[1]), string(chunks[2]))
	}
	tap.Await(streams, "ssetap_streams_total", "outcome", "complete")
}
