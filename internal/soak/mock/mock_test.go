package mock

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

const (
	chatPath = "/v1/chat/completions"
	chatBody = `{"model":"m","stream":true,"stream_options":{"include_usage":true}}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start returns the mock's URL and its records.
func start(t *testing.T, config Config) (string, <-chan Record) {
	t.Helper()
	records := make(chan Record, 1000)
	config.OnRecord = func(r Record) { records <- r }
	address, stop, err := must(New(config)).Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return "http://" + address, records
}

func newRequest(ctx context.Context, url, body string, headers ...string) *http.Request {
	r := must(http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body)))
	r.Header.Set("Accept-Encoding", "gzip")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	return r
}

// see returns a client's account of the response.
func see(r *http.Request) refclient.Account {
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return refclient.Account{Outcome: err.Error()}
	}
	return read(response)
}

func read(response *http.Response) refclient.Account {
	defer response.Body.Close()
	if response.StatusCode >= 400 {
		return refclient.Account{Outcome: refclient.HTTPError}
	}
	var body io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		body = must(gzip.NewReader(body))
	}
	var tally refclient.Tally
	for reader := refclient.ReaderFor(response.Header.Get("Content-Type"), body); ; {
		e, err := reader.Next()
		if err != nil && strings.Contains(err.Error(), "corrupt") {
			tally.Add(refclient.Meaning{Malformed: "bad_encoding"})
			return tally.End(true)
		}
		if err != nil {
			return tally.End(errors.Is(err, io.EOF))
		}
		tally.Read(e)
	}
}

// stamped notes when each write came.
type stamped struct {
	*httptest.ResponseRecorder
	began   time.Time
	times   []time.Duration
	headers time.Duration
}

func (s *stamped) Flush() {
	if !s.Flushed {
		s.headers = time.Since(s.began)
	}
	s.ResponseRecorder.Flush()
}

func (s *stamped) Write(p []byte) (int, error) {
	if len(p) > 0 {
		s.times = append(s.times, time.Since(s.began))
	}
	return s.ResponseRecorder.Write(p)
}

func serveStamped(ctx context.Context, s *Server, body string, headers ...string) *stamped {
	w := &stamped{ResponseRecorder: httptest.NewRecorder(), began: time.Now()}
	s.ServeHTTP(w, newRequest(ctx, chatPath, body, headers...))
	return w
}

func TestPacing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := must(New(Config{FirstFrame: 5 * time.Second, Interval: time.Second, Frames: 3}))
		for _, c := range []struct{ body, headers, want string }{
			{chatBody, "", "[5s 5s 6s 7s 7s 7s 7s]"},
			{chatBody, "x-mock-first-frame 1s x-mock-interval 0 x-mock-frames 2", "[1s 1s 1s 1s 1s 1s]"},
			{chatBody, "x-mock-fault stall x-mock-fault-at 1 x-mock-stall 20s", "[5s 5s 26s 27s 27s 27s 27s]"},
			{chatBody, "x-mock-keep-alive 2s x-mock-frames 1", "[2s 4s 5s 5s 5s 5s 5s]"},
			{`{}`, "", "[7s]"},
		} {
			if got := fmt.Sprint(serveStamped(t.Context(), s, c.body, strings.Fields(c.headers)...).times); got != c.want {
				t.Errorf("%q: writes at %s, want %s", c.headers, got, c.want)
			}
		}
	})
}

func TestTheSeedDecidesEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		replay := func(seed uint64) string {
			s := must(New(Config{
				Interval: time.Second, Jitter: time.Second, Frames: 4, Seed: seed, Faults: Faults{Split: 0.3, Truncate: 0.3},
			}))
			var all strings.Builder
			for range 20 {
				w := serveStamped(t.Context(), s, chatBody)
				fmt.Fprint(&all, w.times, w.Body)
			}
			return all.String()
		}
		if first := replay(1); first != replay(1) || first == replay(2) {
			t.Error("the same seed must give the same bytes and times, and another seed must not")
		}
	})
}

func TestAQueuedRequestGetsNoHeaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := must(New(Config{FirstFrame: time.Second, Frames: 1, Slots: 1}))
		go serveStamped(t.Context(), s, chatBody)
		synctest.Wait()
		if second := serveStamped(t.Context(), s, chatBody); second.headers != time.Second || second.times[0] != 2*time.Second {
			t.Errorf("headers after %v, the first frame after %v", second.headers, second.times[0])
		}
	})
}

func TestIdleCloseSparesANewConnection(t *testing.T) {
	url, records := start(t, Config{Frames: 1, Faults: Faults{IdleClose: 1}})
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 1}}
	for _, want := range []Fault{"", IdleClose, ""} {
		response, err := client.Do(newRequest(t.Context(), url+chatPath, chatBody))
		if err == nil {
			must(io.ReadAll(response.Body))
			response.Body.Close()
		}
		if got := (<-records).Fault; got != want || (err != nil) != (want != "") {
			t.Fatalf("fault %q and error %v, want fault %q", got, err, want)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	s := must(New(Config{}))
	for want, w := range map[string]*stamped{
		"not a JSON request": serveStamped(t.Context(), s, "hello"),
		"x-mock-interval":    serveStamped(t.Context(), s, chatBody, "x-mock-interval", "soon"),
		"unknown fault":      serveStamped(t.Context(), s, chatBody, "x-mock-fault", "gremlins"),
		"tool calls must be": serveStamped(t.Context(), s, chatBody, "x-mock-tool-calls", "129"),
		"reasoning frames":   serveStamped(t.Context(), s, chatBody, "x-mock-reasoning-frames", "-2"),
		"error type can be":  serveStamped(t.Context(), s, chatBody, "x-mock-error-type", strings.Repeat("a", 129)),
		"tool's name can be": serveStamped(t.Context(), s, `{"tools":[{"name":"`+strings.Repeat("a", 129)+`"}]}`),
		"frames must be":     serveStamped(t.Context(), s, chatBody, "x-mock-frames", "-1"),
	} {
		if w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), want) {
			t.Errorf("want 400 and %q, got %d and %s", want, w.Code, w.Body)
		}
	}
}

func TestUpstreamEventsGoOutBeforeTheNextExists(t *testing.T) {
	const token = "id: 7\ndata: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n"
	received := make(chan struct{}, 3)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for range 3 {
			fmt.Fprint(w, token)
			w.(http.Flusher).Flush()
			select {
			case <-received:
			case <-r.Context().Done():
			}
		}
	}))
	defer backend.Close()
	url, _ := start(t, Config{Upstream: backend.URL})
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	response, err := http.DefaultClient.Do(newRequest(ctx, url+chatPath, chatBody))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	reader := refclient.NewReader(response.Body)
	for range 3 {
		if e := must(reader.Next()); string(e.Raw) != token {
			t.Errorf("got %q", e.Raw)
		}
		received <- struct{}{}
	}
}

func TestUpstreamContentIsBroughtToTheFrameCount(t *testing.T) {
	backend, _ := start(t, Config{Frames: 5})
	for _, frames := range []int{2, 5, 11} {
		url, _ := start(t, Config{Upstream: backend + "/v1", Frames: frames})
		if got := see(newRequest(t.Context(), url+chatPath, chatBody)); got.OutputFrames != frames || got.Frames != frames+4 || got.Outcome != "complete" {
			t.Errorf("asked for %d: %+v", frames, got)
		}
	}
}
