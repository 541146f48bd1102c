package router

import (
	"encoding/json"
	"net"
	"slices"
	"strings"
	"testing"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	filter "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	extproc "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	status "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/grpc"

	"github.com/ssetap/ssetap/e2e/harness"
)

const (
	cachedPrompt = "asked before"
	secret       = "not-for-the-tap"
	cachedAnswer = `data: {"model":"small","choices":[{"index":0,"delta":{"content":"From"}}]}

data: {"model":"small","choices":[{"index":0,"delta":{"content":" cache"},"finish_reason":"stop"}]}

data: [DONE]

`
)

// standIn treats Envoy as semantic-router does: it reads the whole request, takes time to pick a model,
// answers from its cache or lets the request through, and has a stream's body sent to it piece by piece.
type standIn struct {
	decide <-chan struct{} // Routing lasts until this is closed.
}

func (s standIn) start(t *testing.T) (port string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	server := grpc.NewServer()
	extproc.RegisterExternalProcessorServer(server, s)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return port
}

func (s standIn) Process(stream extproc.ExternalProcessor_ProcessServer) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return nil
		}
		var reply extproc.ProcessingResponse
		switch message := request.Request.(type) {
		case *extproc.ProcessingRequest_RequestHeaders:
			reply.Response = &extproc.ProcessingResponse_RequestHeaders{RequestHeaders: &extproc.HeadersResponse{}}
		case *extproc.ProcessingRequest_RequestBody:
			select {
			case <-s.decide:
			case <-stream.Context().Done():
				return nil
			}
			if err := route(message.RequestBody.Body, &reply); err != nil {
				return err
			}
		case *extproc.ProcessingRequest_ResponseHeaders:
			reply.Response = &extproc.ProcessingResponse_ResponseHeaders{ResponseHeaders: &extproc.HeadersResponse{
				Response: &extproc.CommonResponse{HeaderMutation: set(
					"x-vsr-selected-model", "large", "x-vsr-selected-decision", "math", "x-vsr-response-path", "upstream", "x-vsr-unlisted", secret)},
			}}
			if slices.ContainsFunc(message.ResponseHeaders.Headers.Headers, isEventStream) {
				reply.ModeOverride = &filter.ProcessingMode{ResponseBodyMode: filter.ProcessingMode_STREAMED}
			}
		case *extproc.ProcessingRequest_ResponseBody:
			reply.Response = &extproc.ProcessingResponse_ResponseBody{ResponseBody: &extproc.BodyResponse{}}
		}
		if err := stream.Send(&reply); err != nil {
			return err
		}
	}
}

func route(body []byte, reply *extproc.ProcessingResponse) error {
	var asked struct{ Messages [1]struct{ Content string } }
	if err := json.Unmarshal(body, &asked); err != nil {
		return err
	}
	if asked.Messages[0].Content == cachedPrompt {
		reply.Response = &extproc.ProcessingResponse_ImmediateResponse{ImmediateResponse: &extproc.ImmediateResponse{
			Status:  &status.HttpStatus{Code: status.StatusCode_OK},
			Headers: set("content-type", "text/event-stream", "x-vsr-selected-decision", "math", "x-vsr-response-path", "cache"),
			Body:    []byte(cachedAnswer),
		}}
		return nil
	}
	reply.Response = &extproc.ProcessingResponse_RequestBody{RequestBody: &extproc.BodyResponse{
		Response: &extproc.CommonResponse{HeaderMutation: set("x-selected-model", "large"), ClearRouteCache: true},
	}}
	return nil
}

func isEventStream(h *core.HeaderValue) bool {
	return h.Key == "content-type" && strings.HasPrefix(string(h.RawValue), "text/event-stream")
}

func set(pairs ...string) *extproc.HeaderMutation {
	var mutation extproc.HeaderMutation
	for pair := range slices.Chunk(pairs, 2) {
		mutation.SetHeaders = append(mutation.SetHeaders, &core.HeaderValueOption{Header: &core.HeaderValue{Key: pair[0], RawValue: []byte(pair[1])}})
	}
	return &mutation
}
