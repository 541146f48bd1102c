package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// The roles in a conversation.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
)

// Message is one turn of a conversation.
type Message struct {
	Role string `json:"role"`
	Text string `json:"content"`
}

// Ask says what to ask of a gateway.
type Ask struct {
	API       string // One of APIs.
	Model     string
	Prompt    string
	Messages  []Message // If set, a conversation that takes the place of Prompt.
	MaxTokens int
	IgnoreEOS bool          // Asks vLLM, SGLang or llama.cpp to go on until MaxTokens.
	Tool      bool          // Offers a tool and asks the model to call it, if the API has tools.
	Stream    bool          // A socket always streams, and embeddings never do.
	Speech    time.Duration // In the Realtime API, the user speaks for this long in place of the prompt.
	Header    http.Header
}

// Request is an Ask made ready to send many times.
type Request struct {
	URL  string
	Body []byte // For a socket, the message that asks for a turn.
	// HangUpAfter, if above 0, is the number of output frames after which the client closes its connection.
	HangUpAfter int
	// LeaveAfter, if above 0, is the time after which it does so, whatever it has got by then.
	LeaveAfter time.Duration
	// Turns is how often Client.Converse asks in one socket; once if zero. Pause is the silence between two turns.
	Turns int
	Pause time.Duration
	// Compress offers permessage-deflate for a socket.
	Compress bool
	// OnFrame, if set, is told of each frame as it comes: the seconds to the first, and then each gap.
	OnFrame func(first bool, seconds float64)

	header http.Header
	stream bool
	socket *socketAPI // It is nil over HTTP.
	ask    Ask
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
	chosen, known := findAPI(a.API)
	if !known {
		return Request{}, fmt.Errorf("unknown API %q", a.API)
	}
	if a.Messages == nil {
		a.Messages = []Message{{User, a.Prompt}}
	}
	a.Stream = a.Stream && a.API != "embeddings"
	path, body := chosen.request(a)
	if a.Tool {
		maps.Copy(body, chosen.tools)
	}
	if a.IgnoreEOS {
		body["ignore_eos"] = true
	}
	u.RawPath = strings.TrimSuffix(u.EscapedPath(), "/")
	if !strings.HasSuffix(u.RawPath, path) {
		u.RawPath = strings.TrimSuffix(u.RawPath, chosen.version) + chosen.version + path
	}
	u.Path, _ = url.PathUnescape(u.RawPath) // Each of its parts was escaped.
	switch {
	case a.API == "gemini" && a.Stream:
		setQuery(u, "alt", "sse")
	case a.API == "realtime":
		setQuery(u, "model", a.Model)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(header, a.Header)
	encoded, err := json.Marshal(body)
	return Request{URL: u.String(), Body: encoded, header: header, stream: a.Stream, socket: chosen.socket, ask: a}, err
}

func setQuery(u *url.URL, name, value string) {
	query := u.Query()
	query.Set(name, value)
	u.RawQuery = query.Encode()
}

// NamesOneAPI reports whether a gateway's URL ends in the path of an API, and so can serve no other.
func NamesOneAPI(gateway string) bool {
	u, err := url.Parse(gateway)
	return err == nil && slices.ContainsFunc(apis, func(a api) bool {
		path, _ := a.request(Ask{})
		return strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), path)
	})
}
