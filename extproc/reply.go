package extproc

import (
	filterv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/ext_proc/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
)

// The replies that change nothing, one for each kind of message.
var (
	requestHeadersReply = encode(&pb.ProcessingResponse{
		Response: &pb.ProcessingResponse_RequestHeaders{RequestHeaders: &pb.HeadersResponse{}},
	})
	requestBodyReply = encode(&pb.ProcessingResponse{
		Response: &pb.ProcessingResponse_RequestBody{RequestBody: &pb.BodyResponse{}},
	})
	requestTrailersReply = encode(&pb.ProcessingResponse{
		Response: &pb.ProcessingResponse_RequestTrailers{RequestTrailers: &pb.TrailersResponse{}},
	})
	responseHeadersReply = encode(&pb.ProcessingResponse{
		Response: &pb.ProcessingResponse_ResponseHeaders{ResponseHeaders: &pb.HeadersResponse{}},
	})
	responseBodyReply = encode(&pb.ProcessingResponse{
		Response: &pb.ProcessingResponse_ResponseBody{ResponseBody: &pb.BodyResponse{}},
	})
	responseTrailersReply = encode(&pb.ProcessingResponse{
		Response: &pb.ProcessingResponse_ResponseTrailers{ResponseTrailers: &pb.TrailersResponse{}},
	})
)

func encode(reply *pb.ProcessingResponse) *encoded {
	wire, err := proto.Marshal(reply)
	if err != nil {
		panic(err)
	}
	return &encoded{mem.BufferSlice{mem.SliceBuffer(wire)}}
}

// replyTo returns what Envoy waits for after m, or nil. The modes are nil if Envoy did not tell them.
func replyTo(m *message, modes *pb.ProtocolConfiguration) any {
	switch {
	case m.observing:
		return nil
	case m.isResponseBody() && isDuplex(modes.GetResponseBodyMode()):
		body := echo(m.body, m.last)
		return &pb.ProcessingResponse{Response: &pb.ProcessingResponse_ResponseBody{ResponseBody: body}}
	case m.isResponseBody():
		return responseBodyReply
	case m.ofRequest && isDuplex(modes.GetRequestBodyMode()):
		body := echo(m.body, m.last)
		return &pb.ProcessingResponse{Response: &pb.ProcessingResponse_RequestBody{RequestBody: body}}
	case m.ofRequest:
		return requestBodyReply
	}
	switch m.whole.GetRequest().(type) {
	case *pb.ProcessingRequest_RequestHeaders:
		return requestHeadersReply
	case *pb.ProcessingRequest_RequestTrailers:
		return requestTrailersReply
	case *pb.ProcessingRequest_ResponseHeaders:
		return responseHeadersReply
	case *pb.ProcessingRequest_ResponseTrailers:
		return responseTrailersReply
	}
	return nil
}

// isDuplex reports whether Envoy keeps no copy of the body, and forwards only what the tap sends back.
func isDuplex(mode filterv3.ProcessingMode_BodySendMode) bool {
	return mode == filterv3.ProcessingMode_FULL_DUPLEX_STREAMED
}

func echo(body []byte, last bool) *pb.BodyResponse {
	same := &pb.StreamedBodyResponse{Body: body, EndOfStream: last}
	return &pb.BodyResponse{Response: &pb.CommonResponse{BodyMutation: &pb.BodyMutation{
		Mutation: &pb.BodyMutation_StreamedResponse{StreamedResponse: same},
	}}}
}
