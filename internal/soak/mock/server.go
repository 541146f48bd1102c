// Package mock is an LLM backend with set pacing and faults, which says what it sent.
//
// The path picks the API, and x-mock-* request headers override the Config for one request; docs/mock.md
// lists both. An answer is laid out as blocks of reasoning, text and tool calls (answer.go), each API writes
// those as its own events, and the player paces them and puts them on the wire (play.go). Frames that
// precede the content go out with the first of it, and those that follow go out with the last. A turn in a
// WebSocket is played in the same way (socket.go).
package mock

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// Record is what the mock sent for one request or turn, and so what an observer behind a proxy should report.
type Record struct {
	RequestID string `json:"request_id"`
	Model     string `json:"model,omitempty"` // The one that was asked for.
	Turn      int    `json:"turn,omitempty"`  // From 1 in a socket, whose turns share a RequestID.
	Fault     Fault  `json:"fault,omitempty"` // Only if it took effect.
	refclient.Account

	Whole *refclient.Whole `json:"whole,omitempty"` // Only for a made-up JSON answer that does not stream.
}

// Server is the mock's http.Handler.
type Server struct {
	config   Config
	upstream *upstream
	slots    chan struct{}
	arrivals atomic.Uint64
	queued   atomic.Int64
}

// New checks the configuration and returns its handler.
func New(config Config) (*Server, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	s := &Server{config: config, slots: make(chan struct{}, config.Slots)}
	var err error
	if config.Upstream != "" {
		s.upstream, err = newUpstream(config.Upstream)
	}
	return s, err
}

type connectionUsed struct{}

// Listen serves on the address until stop is called, and returns the address that it got.
// Only a Server started this way can tell new connections apart, and spares them the IdleClose fault.
func (s *Server) Listen(address string) (bound string, stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", nil, err
	}
	serving, endSockets := context.WithCancel(context.Background()) // Closing the server leaves sockets open.
	server := &http.Server{
		BaseContext: func(net.Listener) context.Context { return serving },
		Handler:     s, ReadHeaderTimeout: time.Minute,
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, connectionUsed{}, new(atomic.Bool))
		},
	}
	go func() { _ = server.Serve(listener) }()
	stop = func() {
		_ = server.Close()
		endSockets()
	}
	return listener.Addr().String(), stop, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		s.serveSocket(w, r)
		return
	}
	record := s.serve(w, r)
	s.report(r, record)
	if record.Fault == IdleClose || record.Outcome == refclient.Aborted {
		panic(http.ErrAbortHandler) // How a handler closes its connection without ending the response.
	}
}

func (s *Server) report(r *http.Request, record Record) {
	record.RequestID = r.Header.Get("x-request-id")
	if s.config.OnRecord != nil {
		s.config.OnRecord(record)
	}
}

// failBeforeHeaders applies a fault that leaves a request with no answer, and reports whether it was one.
func failBeforeHeaders(w http.ResponseWriter, r *http.Request, fault Fault) (record Record, failed bool) {
	switch fault {
	case HTTPError:
		record = refuse(w, http.StatusServiceUnavailable, injected)
	case Hang:
		<-r.Context().Done()
		record = ended(refclient.NoResponse)
	default:
		return Record{}, false
	}
	record.Fault = fault
	return record, true
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) (record Record) {
	used, known := r.Context().Value(connectionUsed{}).(*atomic.Bool)
	reused := !known || used.Swap(true)
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		return refuse(w, http.StatusBadRequest, err.Error())
	}
	var asked request
	invalid := json.Unmarshal(body, &asked)
	api, streamed := route(r.URL.Path, &asked)
	defer func() { record.Model = asked.Model }()
	p, err := s.config.planFor(arrival{place: s.arrivals.Add(1), header: r.Header, model: asked.Model})
	if err != nil {
		return refuse(w, http.StatusBadRequest, err.Error())
	}
	if failure, failed := failBeforeHeaders(w, r, p.fault); failed {
		return failure
	}
	if p.fault == IdleClose && reused {
		return Record{Fault: p.fault, Account: ended(refclient.HTTPError).Account} // A proxy answers 503.
	}

	if !s.takeSlot(r.Context()) {
		if r.Context().Err() != nil {
			return ended(refclient.NoResponse)
		}
		return refuse(w, http.StatusServiceUnavailable, "the queue is full")
	}
	defer s.freeSlot()
	switch {
	case s.upstream != nil:
		return s.upstream.relay(w, r, body, p)
	case api == nil:
		return refuse(w, http.StatusNotFound, "no such API; try POST /v1/chat/completions")
	case invalid != nil:
		return refuse(w, http.StatusBadRequest, fmt.Sprint("the body is not a JSON request: ", invalid))
	case asked.hasLongName():
		return refuse(w, http.StatusBadRequest, longName)
	case streamed:
		p.fault = api.admit(p.fault)
		return sendStream(r.Context(), openWire(w, p, api.framing.contentType), api, asked, p)
	}
	return sendWhole(r.Context(), w, api, asked, p)
}

// takeSlot waits its turn. It fails if the queue is full or the client leaves.
func (s *Server) takeSlot(ctx context.Context) bool {
	if s.config.Slots == 0 {
		return true
	}
	defer s.queued.Add(-1)
	if s.queued.Add(1) > maxQueue {
		return false
	}
	select {
	case s.slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Server) freeSlot() {
	if s.config.Slots > 0 {
		<-s.slots
	}
}

func refuse(w http.ResponseWriter, status int, message string) Record {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(object{"error": object{"message": message, "type": "mock_error", "code": status}}))
	return ended(refclient.HTTPError)
}

func ended(outcome string) Record { return Record{Account: refclient.Account{Outcome: outcome}} }

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
