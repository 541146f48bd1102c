package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

func anthropicMessages(ctx context.Context, client *http.Client, baseURL string) (s seen) {
	// A single service, unlike a whole client, looks for no credentials.
	service := anthropic.NewMessageService(
		option.WithBaseURL(baseURL+"/"), option.WithMaxRetries(0), option.WithHTTPClient(client))
	stream := service.NewStreaming(ctx, anthropic.MessageNewParams{
		Model: "m", MaxTokens: 1000, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hello"))},
	})
	defer stream.Close()
	var message anthropicMessage
	for s.err == nil && stream.Next() {
		s.err = message.add(stream.Current())
		s.addText(stream.Current().Delta.Text)
	}
	s.err = cmp.Or(s.err, stream.Err())
	message.tell(&s)
	return s
}

// anthropicMessage is the SDK's accumulator. When a block stops, that puts {} in place of arguments that
// are not JSON, so this keeps them.
type anthropicMessage struct {
	anthropic.Message
	discarded map[int]string
}

func (m *anthropicMessage) add(event anthropic.MessageStreamEventUnion) error {
	for i, block := range m.Content {
		stops := event.Type == "message_stop" || event.Type == "content_block_stop" && event.Index == int64(i)
		if stops && len(block.Input) > 0 && !json.Valid(block.Input) {
			if m.discarded == nil {
				m.discarded = map[int]string{}
			}
			m.discarded[i] = string(block.Input)
		}
	}
	return m.Accumulate(event)
}

func (m *anthropicMessage) tell(s *seen) {
	for i, block := range m.Content {
		s.text += block.Text
		if strings.HasSuffix(block.Type, "tool_use") {
			s.calls = append(s.calls, call{block.ID, block.Name, cmp.Or(m.discarded[i], string(block.Input))})
		}
	}
	s.inputTokens, s.outputTokens = m.Usage.InputTokens, m.Usage.OutputTokens
}
