package capture

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"strings"
)

// cassetteReader returns the reader for the cassettes of vcrpy, go-vcr and Ruby's VCR. They differ in the names of a
// few fields.
func cassetteReader(parse parser) func([]byte) ([]*Response, error) {
	return func(content []byte) (responses []*Response, err error) {
		documents, err := parse(content)
		for _, document := range documents {
			entries := append(list(at(document, "interactions")), list(at(document, "http_interactions"))...)
			for _, entry := range entries {
				responses = append(responses, cassetteResponse(entry))
			}
		}
		return responses, err
	}
}

func cassetteResponse(entry any) *Response {
	request, response := at(entry, "request"), at(entry, "response")
	r := &Response{
		Request: newRequest(text(request, "method"), cmp.Or(text(request, "uri"), text(request, "url"))),
		Status:  cmp.Or(number(response, "status", "code"), number(response, "code"), number(response, "status_code")),
	}
	cassetteHeaders(request, r.Request.setHeader)
	r.Request.setBody(cassetteBody(request))
	cassetteHeaders(response, r.setHeader)
	r.setSavedBody(cassetteBody(response), io.EOF)
	return r
}

// cassetteHeaders calls set for each header of a request or a response.
func cassetteHeaders(message any, set func(name, value string)) {
	headers, _ := at(message, "headers").(map[string]any)
	for name, values := range headers {
		set(name, text(values))
		for _, value := range list(values) {
			set(name, text(value))
		}
	}
}

func cassetteBody(message any) io.Reader {
	// pydantic-ai's serializer saves a JSON body as YAML.
	if parsed := at(message, "parsed_body"); parsed != nil {
		if body, err := json.Marshal(parsed); err == nil {
			return bytes.NewReader(body)
		}
	}
	// Before version 6, vcrpy called the body of an httpx response its content.
	content := cmp.Or(text(message, "body", "string"), text(message, "body"), text(message, "content"))
	return savedBody(content, text(message, "body", "base64_string"))
}

// savedBody returns a body that a recorder saved either as it was or in base64.
func savedBody(content, encoded string) io.Reader {
	switch {
	case encoded != "":
		return fromBase64(encoded)
	case content != "":
		return strings.NewReader(content)
	}
	return failing{ErrNoBody}
}
