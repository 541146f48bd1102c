package extproc

import (
	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// message is one ProcessingRequest. Nearly all are plain response chunks, which are read in place.
type message struct {
	// whole is nil for a plain response chunk.
	whole *extprocv3.ProcessingRequest

	chunk
	buffer mem.Buffer // Holds body until free.
}

type chunk struct {
	body      []byte
	last      bool
	observing bool
}

func (m *message) isResponseBody() bool { return m.whole == nil || m.whole.GetResponseBody() != nil }

func (m *message) free() {
	if m.buffer != nil {
		m.buffer.Free()
	}
	*m = message{}
}

// encoded is a reply that was marshalled ahead of time.
type encoded struct{ bytes mem.BufferSlice }

// codec is the usual one but for message and encoded.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if reply, ok := v.(*encoded); ok {
		return reply.bytes, nil
	}
	return c.CodecV2.Marshal(v)
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	m, ok := v.(*message)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	m.buffer = data.MaterializeToBuffer(mem.DefaultBufferPool())
	wire := m.buffer.ReadOnlyData()
	if m.chunk, ok = readChunk(wire); ok {
		return nil
	}
	m.whole = new(extprocv3.ProcessingRequest)
	err := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(wire, m.whole)
	body := m.whole.GetResponseBody()
	m.chunk = chunk{body.GetBody(), body.GetEndOfStream(), m.whole.GetObservabilityMode()}
	return err
}

// The one-byte tags that a plain response chunk consists of.
const (
	responseBodyTag    = 5<<3 | byte(protowire.BytesType)
	metadataContextTag = 8<<3 | byte(protowire.BytesType)
	observabilityTag   = 10<<3 | byte(protowire.VarintType)
	bodyTag            = 1<<3 | byte(protowire.BytesType)
	endOfStreamTag     = 2<<3 | byte(protowire.VarintType)
)

// readChunk reads a ProcessingRequest that is a response chunk and nothing else, with its fields in
// the order in which Envoy writes them. All else is left to the generated code.
func readChunk(wire []byte) (c chunk, ok bool) {
	inner, wire, ok := cutBytes(wire, responseBodyTag)
	if !ok {
		return chunk{}, false
	}
	c.body, inner, _ = cutBytes(inner, bodyTag)
	c.last, inner = cutPair(inner, endOfStreamTag, 1)
	_, wire = cutPair(wire, metadataContextTag, 0)
	c.observing, wire = cutPair(wire, observabilityTag, 1)
	return c, len(inner) == 0 && len(wire) == 0
}

func cutBytes(wire []byte, tag byte) (value, rest []byte, ok bool) {
	if len(wire) > 0 && wire[0] == tag {
		if value, n := protowire.ConsumeBytes(wire[1:]); n > 0 {
			return value, wire[1+n:], true
		}
	}
	return nil, wire, false
}

func cutPair(wire []byte, tag, value byte) (found bool, rest []byte) {
	if len(wire) >= 2 && wire[0] == tag && wire[1] == value {
		return true, wire[2:]
	}
	return false, wire
}
