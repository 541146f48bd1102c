// Package clients holds ssetap against the official clients of OpenAI, Anthropic and AWS, on the mock's streams.
package clients

import (
	"fmt"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
)

func TestTheClientsAgreeWithTheTap(t *testing.T) {
	clients := []struct {
		name, dialect string
		stream        sdk
	}{
		{"chat", "openai_chat", openAIChat},
		{"completions", "openai_chat", openAICompletions},
		{"responses", "openai_responses", openAIResponses},
		{"messages", "anthropic", anthropicMessages},
	}
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		rig := startRig(t, form)
		for _, c := range clients {
			t.Run(c.name+"/sound", func(t *testing.T) {
				for fault, frames := range map[mock.Fault]int{"none": 1, mock.Split: 40, mock.SplitPrefix: 23, mock.Coalesce: 200} {
					got, record := rig.stream(t, c.stream, fmt.Sprintf("fault=%s frames=%d", fault, frames))
					if got.err != nil || got.textFrames != frames {
						t.Errorf("%s: the client saw %+v, of %d tokens", fault, got, frames)
					}
					record.Expect(t, harness.Record{
						"dialect": c.dialect, "outcome": "complete", "malformed": map[string]any{},
						"output_frames": got.textFrames, "input_tokens": got.inputTokens, "output_tokens": got.outputTokens,
					})
				}
			})
			t.Run(c.name+"/an error midway", func(t *testing.T) {
				got, record := rig.stream(t, c.stream, "fault=error fault-at=5")
				if got.err == nil || got.textFrames != 5 {
					t.Errorf("the client saw %+v", got)
				}
				record.Expect(t, harness.Record{"outcome": "error", "output_frames": got.textFrames})
			})
			t.Run(c.name+"/what the tap calls malformed stops the client", func(t *testing.T) {
				for _, fault := range []mock.Fault{mock.DoublePrefix, mock.InvalidJSON, mock.MissingSeparator} {
					got, record := rig.stream(t, c.stream, "fault-at=5 fault="+string(fault))
					if got.err == nil || got.textFrames != 5 {
						t.Errorf("%s: the client saw %+v", fault, got)
					}
					record.Expect(t, harness.Record{"malformed": map[mock.Fault]int{fault: 1}})
				}
			})
		}
	})
}
