package measure_test

import (
	"fmt"
	"testing"

	"github.com/ssetap/ssetap/internal/measure"
)

func TestAskedByPath(t *testing.T) {
	for path, want := range map[string]string{
		"/v1/chat/completions": " by default false",
		"/api/chat":            " by default true",
		"/v1/embeddings":       " false",
		"/v1/models/llama3:8b": " by default false",
		"/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse&key=k":            "gemini-2.5-pro true",
		"/v1/projects/p/locations/l/publishers/google/models/g:generateContent":        "g false",
		"/v1/projects/p/locations/l/publishers/anthropic/models/c@1:streamRawPredict":  "c@1 by default true",
		"/model/vendor.m1-v1%3A0/converse-stream":                                      "vendor.m1-v1:0 true",
		"/model/arn%3Aaws%3Abedrock%3Ar%3A123456789012%3Ainference-profile%2Fp/invoke": "p false",
		"/openai/deployments/blue/chat/completions?api-version=1":                      "blue by default false",
		"/v2/models/ensemble/versions/1/generate_stream":                               "ensemble true",
		"/v1/realtime?model=voice%2F1":                                                 "voice/1 by default false",
		"/v1/realtime?model=sk-1234":                                                   " by default false",
	} {
		model, stream, byDefault := measure.AskedByPath(path)
		got := fmt.Sprint(model, " by default ", byDefault)
		if stream != nil {
			got = fmt.Sprint(model, " ", *stream)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestOperationOf(t *testing.T) {
	for path, want := range map[string]string{
		"/v1/chat/completions": "chat", "/v1/completions": "text_completion", "/api/embed": "embeddings",
		"/v1beta/models/m:generateContent": "generate_content", "/healthz": "",
	} {
		if got := measure.OperationOf(path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
