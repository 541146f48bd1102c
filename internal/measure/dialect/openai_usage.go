package dialect

const openAIUsageKeys = ` prompt_tokens completion_tokens input_tokens output_tokens total_tokens cached_tokens
	reasoning_tokens audio_tokens cache_write_tokens prompt_tokens_details completion_tokens_details
	input_tokens_details output_tokens_details`

var (
	openAICounts = []tokenKey{
		{"prompt_tokens", inputTokens}, {"input_tokens", inputTokens},
		{"completion_tokens", outputTokens}, {"output_tokens", outputTokens}, {"total_tokens", totalTokens},
		{"prompt_cache_hit_tokens", cachedPart},         // DeepSeek
		{"cache_creation_input_tokens", cacheWritePart}, // LiteLLM
		{"reasoning_tokens", reasoningPart},             // SGLang
		{"num_cached_tokens", cachedPart},               // Mistral
		{"cached_tokens", cachedPart},                   // Together, Moonshot
	}
	openAIInputDetails = []tokenKey{
		{"cached_tokens", cachedPart}, {"cache_write_tokens", cacheWritePart}, {"audio_tokens", inputAudioPart},
	}
	openAIOutputDetails = []tokenKey{{"reasoning_tokens", reasoningPart}, {"audio_tokens", outputAudioPart}}
)

// openAIUsage reads a usage object of any OpenAI API.
func (r *Reader) openAIUsage() {
	for key := range r.json.Fields {
		switch string(key) {
		case "prompt_tokens_details", "input_tokens_details", "input_token_details":
			r.readUsage(openAIInputDetails)
		case "completion_tokens_details", "output_tokens_details", "output_token_details":
			r.readUsage(openAIOutputDetails)
		default:
			r.readCount(key, openAICounts)
		}
	}
	u := &r.event.usage
	if !u.has(outputTokens) {
		return
	}
	// Some senders leave a part out of its whole: xAI the reasoning, and Mistral the sound in a prompt.
	reasoning, sound := u.counts[reasoningPart], u.counts[inputAudioPart]
	switch surplus, known := u.surplus(); {
	case known && surplus == reasoning, !known && reasoning > u.counts[outputTokens]:
		u.counts[outputTokens] += reasoning
	case known && surplus == sound:
		u.counts[inputTokens] += sound
	}
}
