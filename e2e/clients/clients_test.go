// Package clients holds ssetap against the official OpenAI and Anthropic clients, on the mock's streams through real Envoy.
package clients

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
)

// seen is what a client made of a stream.
type seen struct {
	outputs                   int
	inputTokens, outputTokens int64
	err                       error
}

func (s *seen) output(text string) {
	if text != "" {
		s.outputs++
	}
}

// client streams one answer from the gateway, sending these headers.
type client func(ctx context.Context, gateway string, headers map[string]string) seen

func TestTheClientsAgreeWithTheTap(t *testing.T) {
	clients := []struct {
		name, dialect string
		stream        client
	}{
		{"chat", "openai_chat", openAIChat},
		{"completions", "openai_chat", openAICompletions},
		{"responses", "openai_responses", openAIResponses},
		{"messages", "anthropic", anthropicMessages},
	}
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		server, err := mock.New(mock.Config{})
		harness.Must(t, err)
		backend, stop, err := server.Listen("127.0.0.1:0")
		harness.Must(t, err)
		t.Cleanup(stop)
		gateway, tap := harness.Start(t, form, backend)

		sent := 0
		// ask returns both accounts of a stream, whose sixth content frame is the one that a fault strikes.
		ask := func(t *testing.T, stream client, frames int, fault mock.Fault) (seen, harness.Record) {
			sent++
			id := strconv.Itoa(sent)
			got := stream(t.Context(), gateway.URL, map[string]string{
				"x-request-id": id, "x-mock-frames": strconv.Itoa(frames), "x-mock-fault": string(fault), "x-mock-fault-at": "5",
			})
			records := tap.Records(sent)
			return got, records[slices.IndexFunc(records, func(r harness.Record) bool { return r["request_id"] == id })]
		}
		for _, c := range clients {
			t.Run(c.name+"/sound", func(t *testing.T) {
				for fault, frames := range map[mock.Fault]int{"none": 1, mock.Split: 40, mock.SplitPrefix: 23, mock.Coalesce: 200} {
					got, record := ask(t, c.stream, frames, fault)
					if got.err != nil || got.outputs != frames {
						t.Errorf("%s: the client saw %+v, of %d tokens", fault, got, frames)
					}
					record.Expect(t, harness.Record{
						"dialect": c.dialect, "outcome": "complete", "malformed": map[string]any{},
						"output_frames": got.outputs, "input_tokens": got.inputTokens, "output_tokens": got.outputTokens,
					})
				}
			})
			t.Run(c.name+"/an error midway", func(t *testing.T) {
				got, record := ask(t, c.stream, 10, mock.InBandError)
				if got.err == nil || got.outputs != 5 {
					t.Errorf("the client saw %+v", got)
				}
				record.Expect(t, harness.Record{"outcome": "error", "output_frames": got.outputs})
			})
			t.Run(c.name+"/what the tap calls malformed stops the client", func(t *testing.T) {
				for _, fault := range []mock.Fault{mock.DoublePrefix, mock.InvalidJSON, mock.MissingSeparator} {
					got, record := ask(t, c.stream, 10, fault)
					if got.err == nil || got.outputs != 5 {
						t.Errorf("%s: the client saw %+v", fault, got)
					}
					record.Expect(t, harness.Record{"malformed": map[mock.Fault]int{fault: 1}})
				}
			})
		}
	})
}
