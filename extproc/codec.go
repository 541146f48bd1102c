package extproc

import (
	"cmp"

	extprocv3 "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// message is one ProcessingRequest. Nearly all are plain chunks of a body, which are read in place.
type message struct {
	// whole is nil for a plain chunk.
	whole *extprocv3.ProcessingRequest

	chunk
	buffer mem.Buffer // Holds body until free.
}

type chunk struct {
	body []byte
	// stamp is when Envoy got the chunk or the headers, in microseconds since 1970, or 0 if it did not tell.
	stamp int64
	// ofRequest reports a chunk of the request's body, and last the end of either body.
	ofRequest, last bool
	observing       bool
}

// Envoy's Lua filter leaves its stamp in the dynamic metadata, under this namespace and key.
const (
	stampNamespace = "ssetap"
	stampKey       = "at"
)

func (m *message) isResponseBody() bool {
	return m.whole == nil && !m.ofRequest || m.whole.GetResponseBody() != nil
}

func (m *message) endsResponse() bool {
	endsBody := m.last && !m.ofRequest
	return endsBody || m.whole.GetResponseTrailers() != nil || m.whole.GetResponseHeaders().GetEndOfStream()
}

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
	m.chunk, ok = readChunk(wire)
	if ok {
		return nil
	}
	m.whole = new(extprocv3.ProcessingRequest)
	err := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(wire, m.whole)
	m.chunk = chunkOf(m.whole)
	return err
}

func chunkOf(whole *extprocv3.ProcessingRequest) chunk {
	body := cmp.Or(whole.GetResponseBody(), whole.GetRequestBody())
	c := chunk{
		body: body.GetBody(), ofRequest: whole.GetRequestBody() != nil, last: body.GetEndOfStream(),
		observing: whole.GetObservabilityMode(),
	}
	// Any other message carries the stamp of the one before it.
	if whole.GetResponseBody() != nil || whole.GetResponseHeaders() != nil {
		stamp := whole.GetMetadataContext().GetFilterMetadata()[stampNamespace].GetFields()[stampKey]
		c.stamp = parseStamp([]byte(stamp.GetStringValue()))
	}
	return c
}

// parseStamp returns 0 for anything but a whole number that fits.
func parseStamp(text []byte) int64 {
	const maxDigits = 18
	if len(text) > maxDigits {
		return 0
	}
	var stamp int64
	for _, digit := range text {
		if digit < '0' || digit > '9' {
			return 0
		}
		stamp = 10*stamp + int64(digit-'0')
	}
	return stamp
}

// The one-byte tags that a plain chunk consists of.
const (
	requestBodyTag     = 4<<3 | byte(protowire.BytesType)
	responseBodyTag    = 5<<3 | byte(protowire.BytesType)
	metadataContextTag = 8<<3 | byte(protowire.BytesType)
	observabilityTag   = 10<<3 | byte(protowire.VarintType)
	bodyTag            = 1<<3 | byte(protowire.BytesType)
	endOfStreamTag     = 2<<3 | byte(protowire.VarintType)

	// Both Metadata and Struct are a map in their first field.
	entryTag       = 1<<3 | byte(protowire.BytesType)
	entryKeyTag    = 1<<3 | byte(protowire.BytesType)
	entryValueTag  = 2<<3 | byte(protowire.BytesType)
	stringValueTag = 3<<3 | byte(protowire.BytesType)
)

// readChunk reads a ProcessingRequest that is a chunk of a body and nothing else, with its fields in
// the order in which Envoy writes them. All else is left to the generated code.
func readChunk(wire []byte) (c chunk, ok bool) {
	inner, wire, ok := cutBytes(wire, responseBodyTag)
	if !ok {
		inner, wire, c.ofRequest = cutBytes(wire, requestBodyTag)
	}
	if !ok && !c.ofRequest {
		return chunk{}, false
	}
	c.body, inner, _ = cutBytes(inner, bodyTag)
	c.last, inner = cutPair(inner, endOfStreamTag, 1)
	metadata, wire, _ := cutBytes(wire, metadataContextTag)
	ok = true
	if len(metadata) > 0 {
		c.stamp = readStamp(metadata)
		ok = c.stamp != 0
	}
	if c.ofRequest {
		c.stamp = 0
	}
	c.observing, wire = cutPair(wire, observabilityTag, 1)
	return c, ok && len(inner) == 0 && len(wire) == 0
}

// readStamp reads a Metadata that holds the stamp and nothing else. For any other, it returns 0.
func readStamp(metadata []byte) int64 {
	value := soleEntry(soleEntry(metadata, stampNamespace), stampKey)
	return parseStamp(soleField(value, stringValueTag))
}

// soleEntry returns the value in a map that has only this key, or nil.
func soleEntry(wire []byte, key string) []byte {
	found, rest, _ := cutBytes(soleField(wire, entryTag), entryKeyTag)
	if string(found) != key {
		return nil
	}
	return soleField(rest, entryValueTag)
}

// soleField returns the field of a message that has only this one, or nil.
func soleField(wire []byte, tag byte) []byte {
	value, rest, _ := cutBytes(wire, tag)
	if len(rest) > 0 {
		return nil
	}
	return value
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
