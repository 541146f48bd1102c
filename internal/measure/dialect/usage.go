package dialect

// tokenField is one reported count. Senders split the totals in different ways.
type tokenField uint8

const (
	inputTokens tokenField = iota
	cacheReadTokens
	cacheWriteTokens
	toolPromptTokens
	outputTokens // The fields from here on add up to the output.
	thoughtTokens
	tokenFields
)

// usage holds the latest value of each field. They are running totals, so frames are never summed.
type usage struct {
	counts [tokenFields]int64
	known  uint8
}

func (u *usage) update(news *usage) {
	if news.known == 0 {
		return
	}
	for field := range tokenFields {
		if news.known&(1<<field) != 0 {
			u.counts[field] = news.counts[field]
		}
	}
	u.known |= news.known
}

func (u *usage) sum(from, to tokenField) *int64 {
	var total int64
	known := false
	for field := from; field < to; field++ {
		total += u.counts[field]
		known = known || u.known&(1<<field) != 0
	}
	if !known {
		return nil
	}
	return &total
}

// Tokens returns the input tokens with cached ones, and the output tokens with reasoning.
// Each is nil if the upstream never reported it.
func (r *Reader) Tokens() (input, output *int64) {
	return r.usage.sum(inputTokens, outputTokens), r.usage.sum(outputTokens, tokenFields)
}

func (r *Reader) tokens(field tokenField) {
	if n, ok := r.json.count(); ok {
		r.said.usage.counts[field] = n
		r.said.usage.known |= 1 << field
	}
}

// openAIUsage reads a usage object of any OpenAI API. Its details are parts of these totals.
func (r *Reader) openAIUsage() {
	for key := range r.json.fields {
		switch string(key) {
		case "prompt_tokens", "input_tokens":
			r.tokens(inputTokens)
		case "completion_tokens", "output_tokens":
			r.tokens(outputTokens)
		}
	}
}
