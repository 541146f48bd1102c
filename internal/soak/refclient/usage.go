package refclient

// usage returns the token counts that a frame or a whole answer reports. The output includes the reasoning.
func usage(o object) (input, output, reasoning int) {
	gemini := o.child("usageMetadata")
	if gemini != nil {
		reasoning = gemini.number("thoughtsTokenCount")
		return gemini.number("promptTokenCount"), gemini.number("candidatesTokenCount") + reasoning, reasoning
	}
	u := o.child("usage", "message.usage", "response.usage", "metadata.usage", "x_groq.usage",
		"amazon-bedrock-invocationMetrics")
	if u == nil {
		// Ollama, and Titan when it does not stream, have their counts at the top.
		return o.number("prompt_eval_count", "inputTextTokenCount"), o.number("eval_count", "results.tokenCount"), 0
	}

	input = u.number("prompt_tokens", "input_tokens", "inputTokens", "inputTokenCount")
	// Anthropic and Bedrock leave cached tokens out of the input.
	input += u.number("cache_read_input_tokens", "cacheReadInputTokens")
	input += u.number("cache_creation_input_tokens", "cacheWriteInputTokens")
	output = u.number("completion_tokens", "output_tokens", "outputTokens", "outputTokenCount")
	reasoning = u.number("completion_tokens_details.reasoning_tokens", "output_tokens_details.reasoning_tokens",
		"output_tokens_details.thinking_tokens")
	if input+output+reasoning == u.number("total_tokens") {
		output += reasoning // xAI leaves reasoning out of the output, which the total shows.
	}
	return input, output, reasoning
}
