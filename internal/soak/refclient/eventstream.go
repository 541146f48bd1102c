package refclient

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"

	"github.com/aws/smithy-go/eventstream"
)

// preludeBytes is the length of what opens an AWS message: two lengths, and a checksum of them.
const preludeBytes = 12

// nextMessage reads one message of AWS's event stream. It finds the message's end by itself, since
// AWS's decoder has no limit on length and cannot tell a cut message from a clean end.
func (r *Reader) nextMessage() (Event, error) {
	prelude, err := r.source.Peek(preludeBytes)
	if len(prelude) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return Event{}, err
	}
	length := int64(preludeBytes)
	if err == nil {
		if crc32.ChecksumIEEE(prelude[:8]) != binary.BigEndian.Uint32(prelude[8:]) {
			// The lengths cannot be trusted and there is no marker to resume at, so the rest is lost.
			e := Event{Raw: bytes.Clone(prelude), badChecksum: true}
			_, err = io.Copy(io.Discard, r.source)
			return e, err
		}
		length = max(length, int64(binary.BigEndian.Uint32(prelude)))
	}
	if length > MaxEventBytes {
		return Event{}, ErrTooLarge
	}
	raw, err := io.ReadAll(io.LimitReader(r.source, length))
	if int64(len(raw)) < length {
		return Event{Raw: raw, Data: [][]byte{raw}, Cut: true}, err
	}
	return decodeMessage(raw), nil
}

func decodeMessage(raw []byte) Event {
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(raw), nil)
	if err != nil {
		return Event{Raw: raw, badChecksum: true}
	}
	header := func(name string) string {
		value, _ := message.Headers.Get(name).(eventstream.StringValue)
		return string(value)
	}
	e := Event{
		Raw:       raw,
		Name:      cmp.Or(header(":event-type"), header(":exception-type"), header(":error-code")),
		Data:      [][]byte{message.Payload},
		exception: header(":message-type") != "event",
	}

	// InvokeModelWithResponseStream wraps each of the model's own events in base64.
	var chunk struct{ Bytes []byte }
	if e.Name == "chunk" && json.Unmarshal(message.Payload, &chunk) == nil {
		e.Data[0] = chunk.Bytes
	}
	return e
}
