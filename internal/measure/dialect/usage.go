package dialect

import "time"

// tokenField is one reported count. Senders split the totals in different ways.
type tokenField uint8

const (
	inputTokens tokenField = iota
	// These are outside inputTokens, and add to it.
	cacheReadTokens
	cacheWriteTokens
	toolPromptTokens
	// cachedPart is inside inputTokens.
	cachedPart

	outputTokens
	// thoughtTokens is outside outputTokens, and reasoningPart inside it.
	thoughtTokens
	reasoningPart

	tokenFields
)

// usage holds the latest value of each field. They are running totals, so frames are never summed.
type usage struct {
	known  uint8
	counts [tokenFields]int64
}

func (u *usage) set(field tokenField, n int64) {
	u.counts[field] = n
	u.known |= 1 << field
}

func (u *usage) has(field tokenField) bool { return u.known&(1<<field) != 0 }

func (u *usage) forget(field tokenField) { u.known &^= 1 << field }

func (u *usage) update(latest *usage) {
	if latest.known == 0 {
		return
	}
	for field := range tokenFields {
		if latest.has(field) {
			u.set(field, latest.counts[field])
		}
	}
}

// sum returns nil if none of the fields was reported.
func (u *usage) sum(fields ...tokenField) *int64 {
	var total *int64
	for _, field := range fields {
		if !u.has(field) {
			continue
		}
		if total == nil {
			total = new(int64)
		}
		*total += u.counts[field]
	}
	return total
}

// tokens reads a count.
func (r *Reader) tokens(field tokenField) {
	if n, ok := r.json.Count(); ok {
		r.event.usage.set(field, n)
	}
}

// tokenKey is the JSON key of a count.
type tokenKey struct {
	key   string
	field tokenField
}

// readUsage reads an object of counts.
func (r *Reader) readUsage(keys []tokenKey) {
	for key := range r.json.Fields {
		r.readCount(key, keys)
	}
}

// readCount reads the value of a key, if that is a count's.
func (r *Reader) readCount(key []byte, keys []tokenKey) {
	for _, k := range keys {
		if string(key) == k.key {
			r.tokens(k.field)
			return
		}
	}
}

// prefillIn reads the time that the server took over the prompt, as a number of units.
func (r *Reader) prefillIn(unit time.Duration) {
	const longest = 24 * time.Hour
	if n, ok := r.json.Number(); ok && n <= float64(longest/unit) {
		r.event.prefill = time.Duration(n * float64(unit))
	}
}

const openAIUsageKeys = ` prompt_tokens completion_tokens input_tokens output_tokens total_tokens cached_tokens
	reasoning_tokens prompt_tokens_details completion_tokens_details input_tokens_details output_tokens_details`

var openAIDetails = []tokenKey{{"cached_tokens", cachedPart}, {"reasoning_tokens", reasoningPart}}

// openAIUsage reads a usage object of any OpenAI API.
func (r *Reader) openAIUsage() {
	var total int64
	for key := range r.json.Fields {
		switch string(key) {
		case "prompt_tokens", "input_tokens":
			r.tokens(inputTokens)
		case "completion_tokens", "output_tokens":
			r.tokens(outputTokens)
		case "total_tokens":
			total, _ = r.json.Count()
		case "prompt_tokens_details", "input_tokens_details", "completion_tokens_details", "output_tokens_details":
			r.readUsage(openAIDetails)
		case "prompt_cache_hit_tokens": // DeepSeek
			r.tokens(cachedPart)
		case "reasoning_tokens": // SGLang
			r.tokens(reasoningPart)
		}
	}
	// xAI leaves reasoning out of the output tokens, which only the total shows.
	u := &r.event.usage
	withReasoning := u.counts[outputTokens] + u.counts[reasoningPart]
	if u.has(outputTokens) && total == u.counts[inputTokens]+withReasoning {
		u.set(outputTokens, withReasoning)
	}
}
