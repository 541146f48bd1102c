package clients

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
)

// rig is the mock behind a real Envoy and tap. It takes one request at a time.
type rig struct {
	url      string
	tap      *harness.Tap
	sent     chan mock.Record
	requests int
}

func startRig(t *testing.T, form harness.Form, tapFlags ...string) *rig {
	r := &rig{sent: make(chan mock.Record, 1)}
	server, err := mock.New(mock.Config{Frames: 10, OnRecord: func(record mock.Record) { r.sent <- record }})
	harness.Must(t, err)
	backend, stop, err := server.Listen("127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(stop)
	gateway, tap := harness.Start(t, form, backend, tapFlags...)
	r.url, r.tap = gateway.URL, tap
	return r
}

// withMockHeaders sets the x-mock-* headers that a text such as "frames=3 fault=split" lists.
func withMockHeaders(r *http.Request, settings string) *http.Request {
	r = r.Clone(r.Context())
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		r.Header.Set("x-mock-"+name, value)
	}
	return r
}

// exchange has ask send one request with these settings, and returns the mock's record of it and the tap's.
func (r *rig) exchange(settings string, ask func(*http.Client)) (mock.Record, harness.Record) {
	r.requests++
	id := strconv.Itoa(r.requests)
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	ask(&http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		request = withMockHeaders(request, settings)
		request.Header.Set("x-request-id", id)
		return transport.RoundTrip(request)
	})})
	records := r.tap.Records(r.requests)
	return <-r.sent, records[slices.IndexFunc(records, func(r harness.Record) bool { return r["request_id"] == id })]
}

// stream returns an SDK's account of one stream, and the tap's.
func (r *rig) stream(t *testing.T, stream sdk, settings string) (got seen, record harness.Record) {
	_, record = r.exchange(settings, func(client *http.Client) { got = stream(t.Context(), client, r.url) })
	return got, record
}
