package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
)

func readHAR(content []byte) (responses []*Response, err error) {
	documents, err := parseJSON(content)
	for _, entry := range list(at(documents[0], "log", "entries")) {
		r := harResponse(entry)
		r.Messages, err = socketMessages(list(at(entry, "_webSocketMessages")))
		if err != nil {
			return nil, fmt.Errorf("in a WebSocket's message: %w", err)
		}
		responses = append(responses, r)
	}
	return responses, err
}

// harResponse reads an entry of HAR 1.2. Names that begin with an underscore are Chrome's additions.
func harResponse(entry any) *Response {
	response := at(entry, "response")
	r := &Response{Request: harRequest(at(entry, "request")), Status: number(response, "status")}
	eachPair(at(response, "headers"), r.setHeader)
	r.ContentType = cmp.Or(r.ContentType, text(response, "content", "mimeType"))

	content := text(response, "content", "text")
	var body io.Reader
	switch {
	case content == "":
		body = eventSourceBody(list(at(entry, "_eventSourceMessages")))
	case text(response, "content", "encoding") == "base64":
		body = base64Chunks(content)
	default:
		body = strings.NewReader(content)
	}
	end := io.EOF
	if text(response, "_error") != "" {
		end = ErrBroken
	}
	r.setSavedBody(body, end)
	return r
}

func harRequest(saved any) Request {
	request := newRequest(text(saved, "method"), text(saved, "url"))
	eachPair(at(saved, "headers"), request.setHeader)
	request.setBody(strings.NewReader(text(saved, "postData", "text")))
	return request
}

// socketMessages reads a WebSocket's messages as Chrome saves them. It saves no close frame.
func socketMessages(saved []any) (messages []Message, err error) {
	const opText, opBinary = 1, 2
	const maxEpochSeconds = 1e11 // The present in milliseconds is past this.
	for _, item := range saved {
		opcode := number(item, "opcode")
		if opcode != opText && opcode != opBinary {
			continue
		}
		seconds, _ := at(item, "time").(float64)
		if seconds > maxEpochSeconds {
			return nil, fmt.Errorf("its time, %.0f, is not in seconds", seconds)
		}
		message := Message{
			FromClient: text(item, "type") == "send", Binary: opcode == opBinary,
			At: time.UnixMicro(int64(math.Round(seconds * 1e6))), Data: []byte(text(item, "data")),
		}
		if message.Binary {
			message.Data, err = io.ReadAll(fromBase64(text(item, "data")))
		}
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

// base64Chunks decodes a body. Polly.js saves a compressed one as a JSON list with the base64 of each chunk.
func base64Chunks(content string) io.Reader {
	var chunks []string
	if json.Unmarshal([]byte(content), &chunks) != nil {
		return fromBase64(content)
	}
	var readers []io.Reader
	for _, chunk := range chunks {
		readers = append(readers, fromBase64(chunk))
	}
	return io.MultiReader(readers...)
}

// eventSourceBody writes out the events that Chrome saves in place of an EventSource's body. A sanitized export leaves
// out their data.
func eventSourceBody(messages []any) io.Reader {
	var body strings.Builder
	for _, message := range messages {
		data := text(message, "data")
		if data == "" {
			continue
		}
		name := text(message, "eventName")
		if name != "" && name != "message" {
			fmt.Fprintf(&body, "event: %s\n", name)
		}
		fmt.Fprintf(&body, "data: %s\n\n", strings.ReplaceAll(data, "\n", "\ndata: "))
	}
	if body.Len() == 0 {
		return failing{ErrNoBody}
	}
	return strings.NewReader(body.String())
}
