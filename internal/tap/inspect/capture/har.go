package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

func harEntries(document any) any { return at(document, "log", "entries") }

// harResponse reads an entry of HAR 1.2. Names that begin with an underscore are Chrome's additions.
func harResponse(entry any) *Response {
	response := at(entry, "response")
	r := &Response{Status: number(response, "status")}
	r.setRequest(text(entry, "request", "method"), text(entry, "request", "url"))
	for _, header := range list(at(response, "headers")) {
		r.setHeader(text(header, "name"), text(header, "value"))
	}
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
