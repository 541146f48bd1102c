package mock

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// upstream is a real backend.
type upstream struct {
	base      *url.URL
	transport *http.Transport
}

func newUpstream(address string) (*upstream, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the upstream must be a URL such as http://127.0.0.1:8080")
	}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/"), "/v1") // Requests bring their own.
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 1024, 1024
	return &upstream{base, transport}, nil
}

// relay passes the request on, and plays the response's events as they arrive.
func (u *upstream) relay(w http.ResponseWriter, r *http.Request, body []byte, p plan) Record {
	target := u.base.JoinPath(r.URL.Path)
	target.RawQuery = r.URL.RawQuery
	out, err := http.NewRequestWithContext(r.Context(), r.Method, target.String(), bytes.NewReader(body))
	if err != nil {
		return refuse(w, http.StatusBadRequest, "the request cannot be passed on")
	}
	for name, values := range r.Header {
		if !strings.HasPrefix(name, "X-Mock-") && name != "Accept-Encoding" && name != "Connection" {
			out.Header[name] = values
		}
	}
	response, err := u.transport.RoundTrip(out)
	if err != nil && r.Context().Err() != nil {
		return ended(refclient.NoResponse)
	}
	if err != nil {
		return refuse(w, http.StatusBadGateway, "upstream: "+err.Error())
	}
	defer func() { _ = response.Body.Close() }()

	contentType := response.Header.Get("Content-Type")
	api := relayedAPI(r.URL.Path, contentType)
	if response.StatusCode == http.StatusOK && api != nil {
		p.fault = api.admit(p.fault)
		events := arriving(refclient.ReaderFor(contentType, response.Body))
		return play(r.Context(), openWire(w, p, api.framing.contentType), api, p, resized(events, p.Frames))
	}
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(response.StatusCode)
	answer, err := refclient.KeepWhole(io.TeeReader(response.Body, w))
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		return ended(refclient.HTTPError)
	}
	return Record{Account: refclient.AccountOfWhole(response.Header, answer, err == nil)}
}

// relayedAPI returns the API whose framing and errors fit a response, or nil if that is no stream to play.
func relayedAPI(path, contentType string) *api {
	api, _ := route(path, &request{StreamFormat: "sse"})
	switch {
	case api != nil && api.stream != nil && api.framing.carries(contentType):
		return api
	case sse.carries(contentType):
		return &chatAPI
	}
	return nil
}

func arriving(reader *refclient.Reader) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		for {
			e, err := reader.Next()
			// Between the tokens of JSON, a space does the job of a line break.
			out := event{name: e.Name, data: bytes.Join(e.Data, []byte(" ")), raw: e.Raw, Meaning: e.Meaning()}
			if errors.Is(err, io.EOF) || !yield(out, err) || err != nil {
				return
			}
		}
	}
}

// resized brings the content frames to the given number, unless that is 0. It drops those past it,
// and makes up a shortfall by repeating the latest, just before whatever follows the content.
func resized(events iter.Seq2[event, error], frames int) iter.Seq2[event, error] {
	if frames == 0 {
		return events
	}
	return func(yield func(event, error) bool) {
		var latest event
		sent := 0
		for e, err := range events {
			switch {
			case e.Output && !e.Finish:
				latest = e
				if sent >= frames {
					continue
				}
			case e.Frame && !e.Error && e.Malformed == "" && sent > 0:
				goal := frames
				if e.Output { // The last token shares the finish frame, which must go out.
					goal--
				}
				for ; sent < goal && latest.Output; sent++ {
					if !yield(latest, nil) {
						return
					}
				}
			}
			if e.Output {
				sent++
			}
			if !yield(e, err) {
				return
			}
		}
	}
}
