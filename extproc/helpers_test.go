package extproc

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/metrics"
	"github.com/ssetap/ssetap/sse/record"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const word = `data: {"model":"m","choices":[{"delta":{"content":"Hi"}}]}` + "\n\n"

// sink hands the test each request that ends and each limit that is hit.
type sink struct {
	describeOpen func() []telemetry.Open
	ended        chan telemetry.Ended
	limits       chan telemetry.Limit
	begun        chan telemetry.Request
	onFrame      func(telemetry.Request)
	onStall      func()
}

func (s *sink) Begin(r telemetry.Request) telemetry.Watch {
	s.begun <- r
	return &watch{sink: s, request: r}
}

func (s *sink) View(open func() []telemetry.Open) { s.describeOpen = open }
func (s *sink) LimitHit(limit telemetry.Limit)    { s.limits <- limit }
func (*sink) Paused(time.Duration)                {}

type watch struct {
	telemetry.Unwatched
	sink    *sink
	request telemetry.Request
}

func (w *watch) End(e telemetry.Ended) { w.sink.ended <- e }
func (w *watch) Stalled(bool) {
	if w.sink.onStall != nil {
		w.sink.onStall()
	}
}

func (w *watch) Frame(observe.Frame) {
	if w.sink.onFrame != nil {
		w.sink.onFrame(w.request)
	}
}

type log struct {
	sync.Mutex
	text string
}

func (l *log) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.text += string(p)
	return len(p), nil
}

func (l *log) String() string {
	l.Lock()
	defer l.Unlock()
	return l.text
}

// fixture is a Server, and a client that plays Envoy.
type fixture struct {
	*testing.T
	sink
	server *Server
	conn   *grpc.ClientConn
	log    log
}

func serve(t *testing.T, adjust func(*fixture, *Config)) *fixture {
	f := &fixture{T: t, sink: sink{
		ended:  make(chan telemetry.Ended, 100),
		limits: make(chan telemetry.Limit, 100), begun: make(chan telemetry.Request, 100),
	}}
	carrier := new(metrics.Sink)
	telemetry.Attach(carrier, &f.sink)
	config := Config{
		Sink: carrier, Log: slog.New(slog.NewTextHandler(&f.log, nil)), StallAfter: time.Minute,
	}
	if adjust != nil {
		adjust(f, &config)
	}
	f.server = NewServer(config)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	go func() { _ = f.server.Serve(l) }()
	f.conn, err = grpc.NewClient(l.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	f.must(err)
	t.Cleanup(func() {
		f.conn.Close()
		f.server.Shutdown(context.Background())
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// leg is one gRPC stream, as Envoy sees it.
type leg struct {
	*fixture
	pb.ExternalProcessor_ProcessClient
	observing bool
}

// open takes the gRPC metadata as name, value...
func (f *fixture) open(observing bool, pairs ...string) *leg {
	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(f.Context(), pairs...), time.Minute)
	f.Cleanup(cancel)
	client, err := pb.NewExternalProcessorClient(f.conn).Process(ctx)
	f.must(err)
	return &leg{f, client, observing}
}

// begin gets as far as the response headers of a stream.
func (f *fixture) begin(observing bool, id string) *leg {
	e := f.open(observing)
	e.tell(requestHeaders(":path", "/v1/chat/completions", "x-request-id", id))
	e.tell(responseHeaders(":status", "200", "content-type", "text/event-stream"))
	return e
}

// tell sends a message and, inline, returns its reply.
func (e *leg) tell(m *pb.ProcessingRequest) *pb.ProcessingResponse {
	e.Helper()
	m.ObservabilityMode = e.observing
	if e.must(e.Send(m)); e.observing {
		return nil
	}
	reply, err := e.Recv()
	e.must(err)
	return reply
}

// expectRelease checks that the tap ends the gRPC stream with OK, and sends nothing unasked.
func (e *leg) expectRelease() {
	e.Helper()
	if reply, err := e.Recv(); !errors.Is(err, io.EOF) {
		e.Fatalf("got %v and %v, want the end of the stream", reply, err)
	}
}

func (f *fixture) expectEnd(outcome record.Outcome, skipped record.Skip) telemetry.Ended {
	f.Helper()
	r := <-f.ended
	if r.Outcome != outcome || r.Skipped != skipped {
		f.Errorf("the outcome is %q and the skip reason %q, want %q and %q", r.Outcome, r.Skipped, outcome, skipped)
	}
	return r
}

func (f *fixture) expectLimit(want telemetry.Limit) {
	f.Helper()
	if got := <-f.limits; got != want {
		f.Errorf("the limit %s was hit, want %s", got, want)
	}
}

func headers(pairs []string) *pb.HttpHeaders {
	list := &corev3.HeaderMap{}
	for pair := range slices.Chunk(pairs, 2) {
		list.Headers = append(list.Headers, &corev3.HeaderValue{Key: pair[0], RawValue: []byte(pair[1])})
	}
	return &pb.HttpHeaders{Headers: list}
}

func requestHeaders(pairs ...string) *pb.ProcessingRequest {
	return &pb.ProcessingRequest{Request: &pb.ProcessingRequest_RequestHeaders{RequestHeaders: headers(pairs)}}
}

func responseHeaders(pairs ...string) *pb.ProcessingRequest {
	return &pb.ProcessingRequest{Request: &pb.ProcessingRequest_ResponseHeaders{ResponseHeaders: headers(pairs)}}
}

// bodiless makes response headers the end of their response.
func bodiless(m *pb.ProcessingRequest) *pb.ProcessingRequest {
	m.GetResponseHeaders().EndOfStream = true
	return m
}

func body(chunk string, last bool) *pb.ProcessingRequest {
	return &pb.ProcessingRequest{Request: &pb.ProcessingRequest_ResponseBody{ResponseBody: &pb.HttpBody{Body: []byte(chunk), EndOfStream: last}}}
}

func requestBody(chunk string, last bool) *pb.ProcessingRequest {
	return &pb.ProcessingRequest{Request: &pb.ProcessingRequest_RequestBody{RequestBody: &pb.HttpBody{Body: []byte(chunk), EndOfStream: last}}}
}

// with adds attributes to a message, as name, value...
func with(m *pb.ProcessingRequest, pairs ...string) *pb.ProcessingRequest {
	fields := map[string]*structpb.Value{}
	for pair := range slices.Chunk(pairs, 2) {
		fields[pair[0]] = structpb.NewStringValue(pair[1])
	}
	m.Attributes = map[string]*structpb.Struct{"envoy.filters.http.ext_proc": {Fields: fields}}
	return m
}
