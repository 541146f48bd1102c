package capture

import "io"

// readHTTPMock reads a recording of Rust's httpmock, which has a YAML document for each exchange.
func readHTTPMock(content []byte) (responses []*Response, err error) {
	documents, err := parseYAML(content)
	for _, document := range documents {
		when, then := at(document, "when"), at(document, "then")
		if then == nil {
			continue
		}
		r := &Response{Request: newRequest(text(when, "method"), text(when, "path")), Status: number(then, "status")}
		eachPair(at(when, "header"), r.Request.setHeader)
		r.Request.setBody(savedBody(text(when, "body"), text(when, "body_base64")))
		eachPair(at(then, "header"), r.setHeader)
		r.setSavedBody(savedBody(text(then, "body"), text(then, "body_base64")), io.EOF)
		responses = append(responses, r)
	}
	return responses, err
}
