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

// The stand-in does what the prompt names. It answers one of ownPaths itself, with that as the response path.
const (
	garble = "garble"
	hide   = "hide"
	refuse = "refuse"
)

var ownPaths = []string{"cache", "fast_response", "looper"}

const (
	secret       = "not-for-the-tap"
	cachedAnswer = `data: {"model":"small","choices":[{"index":0,"delta":{"content":"From"}}]}

data: {"model":"small","choices":[{"index":0,"delta":{"content":" cache"},"finish_reason":"stop"}]}

data: [DONE]

`
)

// standIn treats Envoy as semantic-router does: it reads the whole request, takes time to pick a model,
// answers itself or lets the request through, and has a stream's body sent to it piece by piece. As the router can when
// it translates, it also makes faults and hides them.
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
	var prompt string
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
			if prompt, err = promptOf(message.RequestBody.Body); err != nil {
				return err
			}
			route(prompt, &reply)
		case *extproc.ProcessingRequest_ResponseHeaders:
			if prompt == refuse {
				reply.Response = &extproc.ProcessingResponse_ImmediateResponse{ImmediateResponse: &extproc.ImmediateResponse{
					Status: &status.HttpStatus{Code: status.StatusCode_BadGateway},
				}}
				break
			}
			reply.Response = &extproc.ProcessingResponse_ResponseHeaders{ResponseHeaders: &extproc.HeadersResponse{
				Response: &extproc.CommonResponse{HeaderMutation: set(
					"x-vsr-selected-model", "large", "x-vsr-selected-decision", "math", "x-vsr-response-path", "upstream", "x-vsr-unlisted", secret)},
			}}
			if slices.ContainsFunc(message.ResponseHeaders.Headers.Headers, isEventStream) {
				reply.ModeOverride = &filter.ProcessingMode{ResponseBodyMode: filter.ProcessingMode_STREAMED}
			}
		case *extproc.ProcessingRequest_ResponseBody:
			reply.Response = &extproc.ProcessingResponse_ResponseBody{ResponseBody: &extproc.BodyResponse{
				Response: &extproc.CommonResponse{BodyMutation: &extproc.BodyMutation{
					Mutation: &extproc.BodyMutation_Body{Body: []byte(translate(prompt, string(message.ResponseBody.Body)))},
				}},
			}}
		}
		if err := stream.Send(&reply); err != nil {
			return err
		}
	}
}

func translate(prompt, chunk string) string {
	switch prompt {
	case garble:
		return strings.Replace(chunk, firstWord, "data: "+firstWord, 1)
	case hide:
		return strings.Replace(chunk, failure, lastWord, 1)
	}
	return chunk
}

func promptOf(body []byte) (string, error) {
	var asked struct{ Messages [1]struct{ Content string } }
	err := json.Unmarshal(body, &asked)
	return asked.Messages[0].Content, err
}

func route(prompt string, reply *extproc.ProcessingResponse) {
	if slices.Contains(ownPaths, prompt) {
		reply.Response = &extproc.ProcessingResponse_ImmediateResponse{ImmediateResponse: &extproc.ImmediateResponse{
			Status:  &status.HttpStatus{Code: status.StatusCode_OK},
			Headers: set("content-type", "text/event-stream", "x-vsr-selected-decision", "math", "x-vsr-response-path", prompt),
			Body:    []byte(cachedAnswer),
		}}
		return
	}
	reply.Response = &extproc.ProcessingResponse_RequestBody{RequestBody: &extproc.BodyResponse{
		Response: &extproc.CommonResponse{HeaderMutation: set("x-selected-model", "large"), ClearRouteCache: true},
	}}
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
