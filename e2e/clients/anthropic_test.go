package clients

import (
	"cmp"
	"context"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

func anthropicMessages(ctx context.Context, gateway string, headers map[string]string) (s seen) {
	options := []option.RequestOption{option.WithBaseURL(gateway + "/"), option.WithMaxRetries(0)}
	for name, value := range headers {
		options = append(options, option.WithHeader(name, value))
	}
	service := anthropic.NewMessageService(options...) // A whole client would look for credentials.
	stream := service.NewStreaming(ctx, anthropic.MessageNewParams{
		Model: "m", MaxTokens: 1000, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hello"))},
	})
	defer stream.Close()
	var whole anthropic.Message
	for s.err == nil && stream.Next() {
		s.err = whole.Accumulate(stream.Current())
		if event, ok := stream.Current().AsAny().(anthropic.ContentBlockDeltaEvent); ok {
			s.output(event.Delta.Text)
		}
	}
	s.inputTokens, s.outputTokens, s.err = whole.Usage.InputTokens, whole.Usage.OutputTokens, cmp.Or(s.err, stream.Err())
	return s
}
