package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// readHTTPRR reads a trace of Go's httprr. After its first line, each exchange is a line with two lengths, and then a
// request and a response of those lengths in HTTP/1.1.
func readHTTPRR(content []byte) (responses []*Response, err error) {
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	if bytes.HasSuffix(first, []byte("\r")) {
		return nil, errors.New("its line endings were changed, so its lengths no longer hold")
	}
	for len(bytes.TrimSpace(rest)) > 0 {
		var lengths []byte
		lengths, rest, _ = bytes.Cut(rest, []byte("\n"))
		var requestBytes, responseBytes uint32
		_, err := fmt.Sscanf(string(lengths), "%d %d", &requestBytes, &responseBytes)
		if err != nil || int64(requestBytes)+int64(responseBytes) > int64(len(rest)) {
			return nil, fmt.Errorf("exchange %d does not have the lengths that it states", len(responses)+1)
		}
		r, err := wireExchange(rest[:requestBytes], rest[requestBytes:][:responseBytes])
		if err != nil { // The error would quote the request, which can hold a key.
			return nil, fmt.Errorf("exchange %d is not HTTP/1.1", len(responses)+1)
		}
		responses = append(responses, r)
		rest = rest[requestBytes:][responseBytes:]
	}
	return responses, nil
}

func wireExchange(requestWire, responseWire []byte) (*Response, error) {
	request, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(requestWire)))
	if err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(responseWire)), request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }() // It is in memory.

	r := &Response{Request: newRequest(request.Method, request.RequestURI), Status: response.StatusCode}
	for name := range request.Header {
		r.Request.setHeader(name, request.Header.Get(name))
	}
	r.Request.setBody(request.Body)
	for name := range response.Header {
		r.setHeader(name, response.Header.Get(name))
	}
	end := io.EOF
	body, err := io.ReadAll(response.Body)
	if err != nil {
		end = ErrBroken
	}
	r.setSavedBody(bytes.NewReader(body), end)
	return r, nil
}
