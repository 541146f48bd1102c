//go:build linux

package main

import (
	"net"
	"time"

	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
)

// noOp is the processor that one gets from grpc-go's defaults and the generated code. It does nothing.
type noOp struct {
	pb.UnimplementedExternalProcessorServer
}

func serveStock(address string) error {
	// Without this policy it would hang up on the shipped bootstraps' pings.
	pings := keepalive.EnforcementPolicy{MinTime: time.Millisecond, PermitWithoutStream: true}
	server := grpc.NewServer(grpc.KeepaliveEnforcementPolicy(pings))
	pb.RegisterExternalProcessorServer(server, noOp{})
	healthv1.RegisterHealthServer(server, health.NewServer())
	return server.Serve(must(net.Listen("tcp", address)))
}

func (noOp) Process(s pb.ExternalProcessor_ProcessServer) error {
	for {
		m, err := s.Recv()
		if err != nil {
			return nil
		}
		if !m.GetObservabilityMode() {
			reply := &pb.ProcessingResponse{}
			switch m.GetRequest().(type) {
			case *pb.ProcessingRequest_RequestHeaders:
				reply.Response = &pb.ProcessingResponse_RequestHeaders{RequestHeaders: &pb.HeadersResponse{}}
			case *pb.ProcessingRequest_ResponseHeaders:
				reply.Response = &pb.ProcessingResponse_ResponseHeaders{ResponseHeaders: &pb.HeadersResponse{}}
			default:
				reply.Response = &pb.ProcessingResponse_ResponseBody{ResponseBody: &pb.BodyResponse{}}
			}
			err = s.Send(reply)
		}
		if err != nil || m.GetResponseBody().GetEndOfStream() {
			return err
		}
	}
}
