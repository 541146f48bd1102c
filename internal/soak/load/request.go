package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// Ask says what to ask of a gateway.
type Ask struct {
	API       string // chat, completions, responses, messages, gemini, audio or speech.
	Model     string
	Prompt    string
	MaxTokens int
	Stream    bool
	Header    http.Header
}

// Request is an Ask made ready to send many times.
type Request struct {
	URL    string
	Body   []byte
	header http.Header
	stream bool
}

// With returns a copy that has one more header.
func (r Request) With(name, value string) Request {
	r.header = r.header.Clone()
	r.header.Set(name, value)
	return r
}

// ParseURL accepts only an http or https URL with a host.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a URL that starts with http:// or https://", address)
	}
	return u, nil
}

// To returns the request for a gateway, whose URL may be a base, end in /v1, or hold the API's whole path.
func (a Ask) To(gateway string) (Request, error) {
	u, err := ParseURL(gateway)
	if err != nil {
		return Request{}, err
	}
	version, path, body := a.shape()
	if body == nil {
		return Request{}, fmt.Errorf("unknown API %q", a.API)
	}
	if u.Path = strings.TrimSuffix(u.Path, "/"); !strings.HasSuffix(u.Path, path) {
		u.Path = strings.TrimSuffix(u.Path, version) + version + path
	}
	if query := u.Query(); a.API == "gemini" && a.Stream {
		query.Set("alt", "sse")
		u.RawQuery = query.Encode()
	}
	header := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(header, a.Header)
	encoded, err := json.Marshal(body)
	return Request{u.String(), encoded, header, a.Stream}, err
}

type object = map[string]any

func (a Ask) shape() (version, path string, body object) {
	messages := []object{{"role": "user", "content": a.Prompt}}
	body = object{"model": a.Model, "stream": a.Stream, "max_tokens": a.MaxTokens}
	switch a.API {
	case "audio":
		body["modalities"] = []string{"text", "audio"}
		fallthrough
	case "chat":
		path, body["messages"] = "/chat/completions", messages
	case "completions":
		path, body["prompt"] = "/completions", a.Prompt
	case "messages":
		body["messages"] = messages
		return "/v1", "/messages", body
	case "responses":
		return "/v1", "/responses", object{"model": a.Model, "stream": a.Stream, "max_output_tokens": a.MaxTokens, "input": a.Prompt}
	case "speech":
		body = object{"model": a.Model, "input": a.Prompt, "voice": "alloy"}
		if a.Stream {
			body["stream_format"] = "sse"
		}
		return "/v1", "/audio/speech", body
	case "gemini":
		method := ":generateContent"
		if a.Stream {
			method = ":streamGenerateContent"
		}
		return "/v1beta", "/models/" + a.Model + method, object{
			"contents":         []object{{"role": "user", "parts": []object{{"text": a.Prompt}}}},
			"generationConfig": object{"maxOutputTokens": a.MaxTokens},
		}
	default:
		return "", "", nil
	}
	if a.Stream {
		body["stream_options"] = object{"include_usage": true}
	}
	return "/v1", path, body
}
