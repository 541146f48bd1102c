package clients

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// sdk streams one answer from a base URL with its maker's client, and puts the answer together.
type sdk func(ctx context.Context, client *http.Client, baseURL string) seen

// seen is what an SDK made of a stream.
type seen struct {
	text                      string
	textFrames                int
	calls                     []call
	inputTokens, outputTokens int64
	err                       error
}

type call struct{ id, name, arguments string }

// addText counts a frame that may have held text.
func (s *seen) addText(text string) {
	if text != "" {
		s.textFrames++
	}
}

// problem returns why the SDK's caller has no usable answer, or nil. Empty arguments mean that there are none.
func (s seen) problem() error {
	if s.err != nil {
		return s.err
	}
	for _, c := range s.calls {
		if c.id == "" || c.name == "" {
			return fmt.Errorf("the call %+v lacks an id or a name", c)
		}
		if c.arguments != "" && !json.Valid([]byte(c.arguments)) {
			return fmt.Errorf("the arguments %s are not JSON", c.arguments)
		}
	}
	return nil
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
