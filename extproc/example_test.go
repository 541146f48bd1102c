package extproc_test

import (
	"context"
	"fmt"
	"log"
	"net"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/ssetap/ssetap/extproc"
	"github.com/ssetap/ssetap/sse/record"
)

// A program serves Envoy itself, and gets a record for each stream.
func ExampleNewServer() {
	labels, err := extproc.ParseLabels("team=request:x-team")
	must(err)
	server := extproc.NewServer(extproc.Config{
		Labels:   labels,
		OnRecord: func(r record.Record) { fmt.Println(r.Labels["team"], r.Model, r.Outcome, r.OutputFrames) },
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go func() { must(server.Serve(listener)) }()

	playEnvoy(listener.Addr().String())
	server.Shutdown(context.Background())
	// Output: search tiny complete 1
}

// playEnvoy tells the tap of one request, as an observing Envoy does.
func playEnvoy(address string) {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(err)
	defer conn.Close()
	stream, err := pb.NewExternalProcessorClient(conn).Process(context.Background())
	must(err)

	request := &pb.HttpHeaders{Headers: &corev3.HeaderMap{Headers: []*corev3.HeaderValue{{Key: "x-team", Value: "search"}}}}
	response := &pb.HttpHeaders{Headers: &corev3.HeaderMap{Headers: []*corev3.HeaderValue{
		{Key: ":status", Value: "200"}, {Key: "content-type", Value: "text/event-stream"},
	}}}
	body := &pb.HttpBody{
		Body:        []byte(`data: {"model":"tiny","choices":[{"delta":{"content":"Hi"}}]}` + "\n\ndata: [DONE]\n\n"),
		EndOfStream: true,
	}
	for _, message := range []*pb.ProcessingRequest{
		{Request: &pb.ProcessingRequest_RequestHeaders{RequestHeaders: request}},
		{Request: &pb.ProcessingRequest_ResponseHeaders{ResponseHeaders: response}},
		{Request: &pb.ProcessingRequest_ResponseBody{ResponseBody: body}},
	} {
		message.ObservabilityMode = true
		must(stream.Send(message))
	}
	_, _ = stream.Recv() // This returns when the tap has ended the stream.
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
