package extproc

import (
	"fmt"
	"testing"
	"time"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/protobuf/proto"
)

// asEnvoyWrites returns a chunk with its fields in the order of their numbers.
func asEnvoyWrites(t testing.TB, chunk string, last, observing bool, stamp int64) (wire []byte) {
	metadata := &pb.ProcessingRequest{MetadataContext: &corev3.Metadata{}}
	if stamp != 0 {
		stamped(metadata, time.UnixMicro(stamp))
	}
	for _, part := range []*pb.ProcessingRequest{body(chunk, last), metadata, {ObservabilityMode: observing}} {
		var err error
		if wire, err = (proto.MarshalOptions{}).MarshalAppend(wire, part); err != nil {
			t.Fatal(err)
		}
	}
	return wire
}

func FuzzFastPathAgreesWithGeneratedCode(f *testing.F) {
	for i, chunk := range []string{"", "", word, word + word + word} {
		wire := asEnvoyWrites(f, chunk, i&1 != 0, i&2 != 0, int64(i/2)*1798203751417051)
		if _, ok := readChunk(wire); !ok {
			f.Errorf("the fast path refuses %q", wire)
		}
		f.Add(wire)
	}
	upload, _ := proto.Marshal(requestBody(word, true))
	if fast, ok := readChunk(upload); !ok || !fast.ofRequest {
		f.Errorf("the fast path reads %q as %+v", upload, fast)
	}
	f.Add(upload)
	f.Fuzz(func(t *testing.T, wire []byte) {
		fast, ok := readChunk(wire)
		if !ok {
			return
		}
		var got pb.ProcessingRequest
		if err := proto.Unmarshal(wire, &got); err != nil {
			t.Fatalf("the fast path accepts %q: %v", wire, err)
		}
		if got.GetResponseBody() == nil && got.GetRequestBody() == nil || fmt.Sprint(chunkOf(&got)) != fmt.Sprint(fast) ||
			got.GetProtocolConfig() != nil || got.GetAttributes() != nil {
			t.Fatalf("%q is %v, but the fast path reads %+v", wire, &got, fast)
		}
	})
}
