package metrics

import "github.com/ssetap/ssetap/internal/telemetry/series"

// usageMetrics count what an answer says of itself: its tokens, and why it finished.
type usageMetrics struct {
	tokens, finishes *series.Family
	// These are parts of the tokens. As further types of that metric, they would be counted twice in its sum.
	cached, cacheWrites, reasoning, audio *series.Family
}

func newUsageMetrics(t table, prefix string) usageMetrics {
	return usageMetrics{
		tokens: t.counter(prefix+"tokens_total", "{token}", onceUsedBy("type"),
			"Tokens, as the upstream reported them."),
		cached: t.counter(prefix+"cached_input_tokens_total", "{token}", singleOnceUsed,
			"The input tokens that came from the upstream's prompt cache."),
		cacheWrites: t.counter(prefix+"cache_write_tokens_total", "{token}", singleOnceUsed,
			"The input tokens that were written to the upstream's prompt cache."),
		audio: t.counter(prefix+"audio_tokens_total", "{token}", onceUsedBy("type"), "The tokens that were sound."),
		reasoning: t.counter(prefix+"reasoning_tokens_total", "{token}", singleOnceUsed,
			"The output tokens that were reasoning."),
		finishes: t.counter(prefix+"finishes_total", "{answer}", onceUsedBy("finish"),
			"Answers, by why the model stopped."),
	}
}

func (m usageMetrics) ended(t tally) {
	r := t.record
	t.addKnown(m.tokens, "input", r.InputTokens)
	t.addKnown(m.tokens, "output", r.OutputTokens)
	t.addKnown(m.cached, "", r.CachedInputTokens)
	t.addKnown(m.cacheWrites, "", r.CacheWriteTokens)
	t.addKnown(m.audio, "input", r.InputAudioTokens)
	t.addKnown(m.audio, "output", r.OutputAudioTokens)
	t.addKnown(m.reasoning, "", r.ReasoningTokens)
	if r.Finish != "" {
		t.add(m.finishes, string(r.Finish), 1)
	}
}
