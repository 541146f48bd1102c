package mock

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/smithy-go/eventstream"
)

// framing is a way to put events on the wire.
type framing struct {
	contentType string
	encode      func(event) []byte
	keepAlive   []byte  // It is nil if the framing has none.
	faults      []Fault // The faults that can strike its events.
}

var (
	// deliveryFaults leave every byte as it is.
	deliveryFaults = []Fault{Split, Coalesce, Stall, Reset}

	// messageFaults apply wherever events are JSON and the last is marked.
	messageFaults = slices.Concat(deliveryFaults,
		[]Fault{InvalidUTF8, InvalidJSON, Unterminated, BadEncoding, Truncate, InBandError})
)

var (
	sse     = sseWith("\n")
	sseCRLF = sseWith("\r\n")

	ndjson = framing{
		contentType: "application/x-ndjson",
		encode:      func(e event) []byte { return fmt.Appendf(nil, "%s\n", e.data) },
		faults:      messageFaults,
	}
	rawWAV = framing{
		contentType: "audio/wav",
		encode:      func(e event) []byte { return e.data },
		faults:      deliveryFaults,
	}

	// awsEvents gives each event's name in a header, and its data as the payload.
	awsEvents = awsWith(func(e event) (string, []byte) { return e.name, e.data })

	// awsChunks wraps each of a model's own events in base64, as InvokeModelWithResponseStream does.
	awsChunks = awsWith(func(e event) (string, []byte) { return "chunk", encode(object{"bytes": e.data}) })
)

func sseWith(newline string) framing {
	return framing{
		contentType: "text/event-stream",
		keepAlive:   []byte(": keep-alive" + newline + newline),
		encode: func(e event) []byte {
			var name []byte
			if e.name != "" {
				name = fmt.Append(nil, "event: ", e.name, newline)
			}
			return fmt.Appendf(name, "data: %s%s%s", e.data, newline, newline)
		},
		faults: slices.Concat(messageFaults, []Fault{SplitPrefix, DoublePrefix, MissingSeparator, StrayLine}),
	}
}

func awsWith(wrap func(event) (eventType string, payload []byte)) framing {
	return framing{
		contentType: "application/vnd.amazon.eventstream",
		encode: func(e event) []byte {
			eventType, payload := wrap(e)
			return awsMessage("event", eventType, payload)
		},
		faults: slices.Concat(messageFaults, []Fault{BadChecksum}),
	}
}

// awsMessage encodes an "event" or an "exception".
func awsMessage(messageType, name string, payload []byte) []byte {
	message := eventstream.Message{Payload: payload}
	message.Headers.Set(":"+messageType+"-type", eventstream.StringValue(name))
	message.Headers.Set(":content-type", eventstream.StringValue("application/json"))
	message.Headers.Set(":message-type", eventstream.StringValue(messageType))
	var out bytes.Buffer
	_ = eventstream.NewEncoder().Encode(&out, message) // It fails only for lengths that the mock's limits rule out.
	return out.Bytes()
}

func (f *framing) bytes(e event) []byte {
	if e.raw != nil {
		return e.raw
	}
	return f.encode(e)
}

// carries reports whether a body of this Content-Type is in the framing.
func (f *framing) carries(contentType string) bool {
	return strings.HasPrefix(contentType, f.contentType)
}
