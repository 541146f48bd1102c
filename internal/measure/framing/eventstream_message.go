package framing

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// headerValueBytes gives the size of a header's value by its type: true, false, four integers, bytes, text, a time
// and a UUID. Bytes and text have a length of two bytes before them.
var headerValueBytes = [...]int{0, 0, 1, 2, 4, 8, prefixed, prefixed, 8, 16}

const prefixed = -1

// readHeaders returns the name of an event or of an exception, and which of the two it is.
func readHeaders(headers []byte) (name []byte, exception bool) {
	for {
		key, value, rest, ok := cutHeader(headers)
		if !ok {
			return name, exception
		}
		switch string(key) {
		case ":event-type", ":exception-type", ":error-code":
			name = value
		case ":message-type":
			exception = string(value) == "exception" || string(value) == "error"
		}
		headers = rest
	}
}

func cutHeader(headers []byte) (key, value, rest []byte, ok bool) {
	if len(headers) == 0 || len(headers) < int(headers[0])+2 {
		return nil, nil, nil, false
	}
	keyEnd := int(headers[0]) + 1
	key, kind, rest := headers[1:keyEnd], int(headers[keyEnd]), headers[keyEnd+1:]
	if kind >= len(headerValueBytes) {
		return nil, nil, nil, false
	}
	size := headerValueBytes[kind]
	if size == prefixed && len(rest) >= 2 {
		size, rest = int(binary.BigEndian.Uint16(rest)), rest[2:]
	}
	if size == prefixed || size > len(rest) {
		return nil, nil, nil, false
	}
	return key, rest[:size], rest[size:], true
}

// unwrapChunk replaces a message of InvokeModelWithResponseStream with the model's own event, which its field "bytes"
// holds in base64.
func (f *messageFramer) unwrapChunk() {
	frame := &f.frame
	var decoder jsonscan.Decoder
	decoder.Reset(frame.Data)
	text := decoder.TextOf("bytes")
	if text == nil || !decoder.AtEnd() {
		return // The dialect judges it as it is.
	}
	var err error
	if bytes.IndexByte(text, '\\') < 0 {
		f.decoded, err = base64.StdEncoding.AppendDecode(f.decoded[:0], text)
	} else {
		err = json.Unmarshal([]byte(`"`+string(text)+`"`), &f.decoded)
	}
	if err != nil {
		frame.Fault = record.InvalidJSON
		return
	}
	frame.Name, frame.Data = nil, f.decoded
}
