package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

// openAIOptions go to a single service, which unlike a whole client reads nothing from the environment.
func openAIOptions(client *http.Client, baseURL string) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(baseURL + "/v1/"), option.WithMaxRetries(0), option.WithHTTPClient(client)}
}

var withUsage = openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)}

func openAIChat(ctx context.Context, client *http.Client, baseURL string) (s seen) {
	service := openai.NewChatCompletionService(openAIOptions(client, baseURL)...)
	stream := service.NewStreaming(ctx, openai.ChatCompletionNewParams{
		Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hello")}, StreamOptions: withUsage,
	})
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		if !whole.AddChunk(stream.Current()) {
			s.err = errors.New("the accumulator refused a chunk")
		}
		for _, choice := range stream.Current().Choices {
			s.addText(choice.Delta.Content)
		}
	}
	for _, choice := range whole.Choices {
		s.text += choice.Message.Content
		for _, c := range choice.Message.ToolCalls {
			// The accumulator fills an index that the stream never used with a blank call, which is no call at all.
			if made := (call{c.ID, c.Function.Name, c.Function.Arguments}); made != (call{}) {
				s.calls = append(s.calls, made)
			}
		}
	}
	s.inputTokens, s.outputTokens, s.err = whole.Usage.PromptTokens, whole.Usage.CompletionTokens, cmp.Or(s.err, stream.Err())
	return s
}

func openAICompletions(ctx context.Context, client *http.Client, baseURL string) (s seen) {
	service := openai.NewCompletionService(openAIOptions(client, baseURL)...)
	stream := service.NewStreaming(ctx, openai.CompletionNewParams{
		Model: "m", Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String("Hello")}, StreamOptions: withUsage,
	})
	defer stream.Close()
	for stream.Next() {
		chunk := stream.Current()
		for _, choice := range chunk.Choices {
			s.addText(choice.Text)
			s.text += choice.Text
		}
		s.inputTokens, s.outputTokens = chunk.Usage.PromptTokens, chunk.Usage.CompletionTokens
	}
	s.err = stream.Err()
	return s
}

func openAIResponses(ctx context.Context, client *http.Client, baseURL string) (s seen) {
	service := responses.NewResponseService(openAIOptions(client, baseURL)...)
	stream := service.NewStreaming(ctx, responses.ResponseNewParams{
		Model: "m", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("Hello")},
	})
	defer stream.Close()
	var whole responses.ResponseAccumulator
	joined := map[int64]string{} // Each call's deltas, which the accumulator replaces when the call is done.
	for s.err == nil && stream.Next() {
		event := stream.Current()
		switch event.Type {
		case "response.output_text.delta":
			s.addText(event.Delta)
		case "response.function_call_arguments.delta":
			joined[event.OutputIndex] += event.Delta
		}
		s.err = accumulate(&whole, event.RawJSON())
	}
	s.text = whole.Snapshot().OutputText()
	for _, item := range whole.Snapshot().Output {
		if item.Type == "function_call" {
			s.calls = append(s.calls, call{item.CallID, item.Name, cmp.Or(joined[item.OutputIndex], item.Arguments)})
		}
	}
	response, err := whole.ReconstructedResponse()
	if err == nil {
		s.inputTokens, s.outputTokens = response.Usage.InputTokens, response.Usage.OutputTokens
	}
	s.err = cmp.Or(s.err, stream.Err(), err)
	return s
}

// decodedEvents holds each event by its JSON, since the SDK is slow to decode one and mutants share theirs.
var decodedEvents sync.Map

// accumulate gives an event to the accumulator, which takes the WebSocket API's type for the same JSON.
func accumulate(whole *responses.ResponseAccumulator, data string) error {
	event, found := decodedEvents.Load(data)
	if !found {
		var decoded responses.ResponsesServerEventUnion
		if err := json.Unmarshal([]byte(data), &decoded); err != nil {
			return err
		}
		event, _ = decodedEvents.LoadOrStore(data, decoded)
	}
	return whole.AddEvent(event.(responses.ResponsesServerEventUnion))
}
