package llm

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

func TestWhoBrokeARequestOff(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.URL.RawQuery != "hang" {
			w.Header().Set("Content-Type", "text/event-stream")
			io.WriteString(w, word)
			w.(http.Flusher).Flush()
		}
		if r.URL.RawQuery == "reset" {
			panic(http.ErrAbortHandler)
		}
		<-r.Context().Done()
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()

	for _, c := range []struct {
		name, query string
		adjust      func(*http.Client, *http.Transport)
		state       record.State
		cause       record.Cause
	}{
		{"a dial timeout", "", func(_ *http.Client, next *http.Transport) {
			next.DialContext = (&net.Dialer{Timeout: time.Nanosecond}).DialContext
		}, record.Failed, record.RouteTimeout},
		{"a header timeout", "hang", func(_ *http.Client, next *http.Transport) {
			next.ResponseHeaderTimeout = time.Millisecond
		}, record.Failed, record.RouteTimeout},
		{"the client's own timeout", "hang", func(client *http.Client, _ *http.Transport) {
			client.Timeout = 20 * time.Millisecond
		}, record.Left, record.ClientLeft},
		{"a Stop with a cause", "stop", nil, record.Left, record.ClientLeft},
		{"an HTTP/2 reset", "reset", nil, record.Failed, record.UpstreamReset},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got record.Record
			next := server.Client().Transport.(*http.Transport).Clone()
			defer next.CloseIdleConnections()
			client := &http.Client{Transport: Transport(next, Options{}, func(r record.Record) { got = r })}
			if c.adjust != nil {
				c.adjust(client, next)
			}
			ctx, stop := context.WithCancelCause(t.Context())
			defer stop(nil)
			request, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/v1/chat/completions?"+c.query, strings.NewReader(`{"model":"asked","stream":true}`))
			response, err := client.Do(request)
			if err == nil {
				defer response.Body.Close()
				if c.query == "stop" {
					stop(errors.New("the user pressed Stop"))
				}
				_, err = io.Copy(io.Discard, response.Body)
			}
			if got.State != c.state || got.AbortCause != c.cause {
				t.Errorf("after %v: %+v", err, got)
			}
			if c.query == "" && got.RequestModel != "asked" {
				t.Errorf("a request that was never sent has the model %q", got.RequestModel)
			}
			// A Tracker has only the error to go by.
			if c.state == record.Failed && causeOf(err) != c.cause {
				t.Errorf("%v alone is %s", err, causeOf(err))
			}
		})
	}
}
