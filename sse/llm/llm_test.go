package llm

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/testkit"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	word = `data: {"model":"m","choices":[{"delta":{"content":"Hi"}}]}` + "\n\n"
	done = "data: [DONE]\n\n"
)

func TestZeroValuesTimeOnlyTheGaps(t *testing.T) {
	tracker, err := NewTracker(Response{}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	now := time.Now()
	err = errors.Join(tracker.Write(now, []byte(word)), tracker.Write(now.Add(time.Second), []byte(done)))
	r := tracker.Finish(now.Add(time.Second), nil)
	if err != nil || !r.Healthy() || *r.InterFrameMax != 1 || r.FirstFrame != nil || r.Headers != nil || !r.StartedAt.IsZero() {
		t.Errorf("%v and %+v", err, r)
	}
	if err := tracker.Write(now, []byte(word)); !errors.Is(err, ErrFinished) || tracker.Finish(now, io.ErrClosedPipe).Frames != 2 {
		t.Errorf("after Finish: %v", err)
	}
}

func TestOptions(t *testing.T) {
	start := time.Now()
	tracker, err := NewTracker(Response{Path: "/v1/chat/completions", Start: start}, Options{
		StallAfter: time.Second, IgnoreDefects: []record.Defect{record.EmptyAnswer},
	})
	if err != nil {
		t.Fatal(err)
	}
	_ = tracker.Write(start.Add(2*time.Second), []byte(done))
	if r := tracker.Finish(start.Add(2*time.Second), io.EOF); !r.Healthy() || r.Stalls != 1 {
		t.Errorf("%+v", r)
	}
	if _, err := NewTracker(Response{}, Options{MaxFrameBytes: -1}); err == nil {
		t.Error("a negative limit was taken")
	}
}

func TestTransport(t *testing.T) {
	packed := string(bytes.Join(testkit.Compress("br", []byte(word+done)), nil))
	for name, c := range map[string]struct {
		status                int
		contentType, encoding string
		body                  string
		// end is "cut" if the server breaks off, and "leave" if the client does.
		end  string
		want string
	}{
		"a whole stream":        {200, "text/event-stream", "", word + done, "", "complete"},
		"a compressed one":      {200, "text/event-stream", "br", packed, "", "complete"},
		"a server that dies":    {200, "text/event-stream", "", word, "cut", "aborted upstream_reset"},
		"a client that leaves":  {200, "text/event-stream", "", word, "leave", "aborted client_left"},
		"hanging up on the end": {200, "text/event-stream", "", word + done, "leave", "complete"},
		"no response":           {0, "", "", "", "cut", "no_response upstream_reset"},
		"a page":                {200, "text/html", "", "<p>", "", "not_sse"},
		"other JSON":            {200, "application/json", "", `[1,2]`, "", "not_stream"},
		"an unknown encoding":   {200, "text/event-stream", "lzma", word, "", "unsupported_encoding"},
		"an error":              {429, "application/json", "", `{"error":{"type":"rate_limit"}}`, "", "http_error rate_limit"},
		"an error page":         {502, "text/html", "", "<p>", "", "http_error"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if c.status != 0 {
					w.Header().Set("Content-Type", c.contentType)
					w.Header().Set("Content-Encoding", c.encoding)
					w.WriteHeader(c.status)
					io.WriteString(w, c.body)
					w.(http.Flusher).Flush()
				}
				switch c.end {
				case "cut":
					panic(http.ErrAbortHandler)
				case "leave":
					<-r.Context().Done()
				}
			}))
			defer server.Close()
			var records []record.Record
			client := &http.Client{Transport: Transport(nil, Options{}, func(r record.Record) { records = append(records, r) })}
			request, _ := http.NewRequest(http.MethodPost, server.URL+"/v1/chat/completions?key=secret", nil)
			request.Header.Set("X-Request-Id", "id")
			if response, err := client.Do(request); err == nil {
				got := make([]byte, len(c.body))
				if _, err := io.ReadFull(response.Body, got); err != nil || string(got) != c.body {
					t.Errorf("the client got %q and %v", got, err)
				}
				if c.end != "leave" {
					_, _ = io.Copy(io.Discard, response.Body)
				}
				response.Body.Close()
			}
			if len(records) != 1 {
				t.Fatalf("%d records", len(records))
			}
			r := records[0]
			got := strings.TrimSpace(string(r.Outcome) + string(r.Skipped) + " " + string(r.AbortCause) + r.ErrorType)
			failed := r.Skipped == record.HTTPError || r.Skipped == record.NoResponse
			if got != c.want || r.Version != record.Version || r.RequestID != "id" || r.Status != c.status || (r.Wait != nil) != failed {
				t.Errorf("got %q, want %q: %+v", got, c.want, r)
			}
		})
	}
}
