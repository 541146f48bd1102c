package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

func readHAR(content []byte) (responses []*Response, err error) {
	documents, err := parseJSON(content)
	for _, entry := range list(at(documents[0], "log", "entries")) {
		r := harResponse(entry)
		if err = r.readSocket(list(at(entry, "_webSocketMessages"))); err != nil {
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
		end, r.Failed = ErrBroken, true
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

// readSocket reads a WebSocket's messages as Chrome saves them. It saves its own errors among them, and no close frame.
func (r *Response) readSocket(saved []any) (err error) {
	const opText, opBinary = 1, 2
	const maxEpochSeconds = 1e11 // The present in milliseconds is past this.
	for _, item := range saved {
		kind, opcode, data := text(item, "type"), number(item, "opcode"), text(item, "data")
		if kind == "error" {
			r.Failed, r.Status = true, cmp.Or(r.Status, handshakeStatus(data))
		}
		if opcode != opText && opcode != opBinary {
			continue
		}
		seconds, _ := at(item, "time").(float64)
		if seconds > maxEpochSeconds {
			return fmt.Errorf("its time, %.0f, is not in seconds", seconds)
		}
		message := Message{
			FromClient: kind == "send", Binary: opcode == opBinary,
			At: time.UnixMicro(int64(math.Round(seconds * 1e6))), Data: []byte(data),
		}
		if message.Binary {
			message.Data, err = io.ReadAll(fromBase64(data))
		}
		if err != nil {
			return err
		}
		r.Messages = append(r.Messages, message)
	}
	return nil
}

// handshakeStatus returns the status of a refused handshake, which Chrome saves only in the words of its error, or 0.
func handshakeStatus(failure string) int {
	if strings.HasPrefix(failure, "HTTP Authentication failed") {
		return http.StatusUnauthorized
	}
	_, code, _ := strings.Cut(failure, "Unexpected response code: ")
	status, _ := strconv.Atoi(code)
	return status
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
