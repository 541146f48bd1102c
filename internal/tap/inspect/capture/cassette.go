package capture

import (
	"cmp"
	"io"
	"strings"
)

func cassetteEntries(document any) any {
	return append(list(at(document, "interactions")), list(at(document, "http_interactions"))...)
}

// cassetteResponse reads an interaction of vcrpy, go-vcr or Ruby's VCR. They differ in the names of a few fields.
func cassetteResponse(entry any) *Response {
	request, response := at(entry, "request"), at(entry, "response")
	r := &Response{
		Status: cmp.Or(number(response, "status", "code"), number(response, "code"), number(response, "status_code")),
	}
	r.setRequest(text(request, "method"), cmp.Or(text(request, "uri"), text(request, "url")))
	headers, _ := at(response, "headers").(map[string]any)
	for name, values := range headers {
		r.setHeader(name, text(values))
		for _, value := range list(values) {
			r.setHeader(name, text(value))
		}
	}

	encoded := text(response, "body", "base64_string")
	// Before version 6, vcrpy called the body of an httpx response its content.
	content := cmp.Or(text(response, "body", "string"), text(response, "body"), text(response, "content"))
	switch {
	case encoded != "":
		r.setSavedBody(fromBase64(encoded), io.EOF)
	case content != "":
		r.setSavedBody(strings.NewReader(content), io.EOF)
	default:
		r.setSavedBody(strings.NewReader(""), ErrNoBody)
	}
	return r
}
