package clients

import (
	"cmp"
	"context"
	"errors"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

// openAIOptions go to a single service, which unlike a whole client reads nothing from the environment.
func openAIOptions(gateway string, headers map[string]string) []option.RequestOption {
	options := []option.RequestOption{option.WithBaseURL(gateway + "/v1/"), option.WithMaxRetries(0)}
	for name, value := range headers {
		options = append(options, option.WithHeader(name, value))
	}
	return options
}

var withUsage = openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)}

func openAIChat(ctx context.Context, gateway string, headers map[string]string) (s seen) {
	service := openai.NewChatCompletionService(openAIOptions(gateway, headers)...)
	stream := service.NewStreaming(ctx, openai.ChatCompletionNewParams{
		Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hello")}, StreamOptions: withUsage,
	})
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		whole.AddChunk(stream.Current())
		for _, choice := range stream.Current().Choices {
			s.output(choice.Delta.Content)
		}
	}
	s.inputTokens, s.outputTokens, s.err = whole.Usage.PromptTokens, whole.Usage.CompletionTokens, stream.Err()
	return s
}

func openAICompletions(ctx context.Context, gateway string, headers map[string]string) (s seen) {
	service := openai.NewCompletionService(openAIOptions(gateway, headers)...)
	stream := service.NewStreaming(ctx, openai.CompletionNewParams{
		Model: "m", Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String("Hello")}, StreamOptions: withUsage,
	})
	defer stream.Close()
	for stream.Next() {
		chunk := stream.Current()
		for _, choice := range chunk.Choices {
			s.output(choice.Text)
		}
		s.inputTokens, s.outputTokens = chunk.Usage.PromptTokens, chunk.Usage.CompletionTokens
	}
	s.err = stream.Err()
	return s
}

func openAIResponses(ctx context.Context, gateway string, headers map[string]string) (s seen) {
	service := responses.NewResponseService(openAIOptions(gateway, headers)...)
	stream := service.NewStreaming(ctx, responses.ResponseNewParams{
		Model: "m", Input: responses.ResponseNewParamsInputUnion{OfString: openai.String("Hello")},
	})
	defer stream.Close()
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case responses.ResponseTextDeltaEvent:
			s.output(event.Delta)
		case responses.ResponseCompletedEvent:
			s.inputTokens, s.outputTokens = event.Response.Usage.InputTokens, event.Response.Usage.OutputTokens
		case responses.ResponseErrorEvent:
			s.err = errors.New(event.Message)
		}
	}
	s.err = cmp.Or(s.err, stream.Err())
	return s
}
