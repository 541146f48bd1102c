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
	// These are inside inputTokens.
	cachedPart
	cacheWritePart
	inputAudioPart

	outputTokens
	// thoughtTokens is outside outputTokens, and the two parts inside it.
	thoughtTokens
	reasoningPart
	outputAudioPart

	// totalTokens only shows what a sender has left out of the others.
	totalTokens

	tokenFields
)

// usage holds the latest value of each field. They are running totals, so frames are never summed.
type usage struct {
	known  uint16
	counts [tokenFields]int64
}

func (u *usage) set(field tokenField, n int64) {
	u.counts[field] = n
	u.known |= 1 << field
}

func (u *usage) has(field tokenField) bool { return u.known&(1<<field) != 0 }

func (u *usage) forget(field tokenField) { u.known &^= 1 << field }

func (u *usage) update(latest *usage) {
	// Workers AI may follow the real counts with a frame in which all are 0.
	if latest.known == 0 || u.known != 0 && latest.counts == [tokenFields]int64{} {
		return
	}
	for field := range tokenFields {
		if latest.has(field) {
			u.set(field, latest.counts[field])
		}
	}
}

// add sums the counts of separate answers.
func (u *usage) add(other *usage) {
	for field := range tokenFields {
		if other.has(field) {
			u.set(field, u.counts[field]+other.counts[field])
		}
	}
}

// surplus returns what the total has beyond input and output, and whether there is a total.
func (u *usage) surplus() (int64, bool) {
	counted := u.counts[inputTokens] + u.counts[toolPromptTokens] + u.counts[outputTokens] + u.counts[thoughtTokens]
	return u.counts[totalTokens] - counted, u.has(totalTokens)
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

// usageApart returns the counts that read finds, and keeps them out of the frame's.
func (r *Reader) usageApart(read func()) usage {
	others := r.event.usage
	r.event.usage = usage{}
	read()
	found := r.event.usage
	r.event.usage = others
	return found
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

// readAudioTokens reads one of Google's lists that split a count by modality.
func (r *Reader) readAudioTokens(field tokenField) {
	for range r.json.Items {
		var count int64
		var isAudio bool
		for key := range r.json.Fields {
			switch string(key) {
			case "modality":
				isAudio = isAny(r.json.Text(), "AUDIO", "audio")
			case "tokenCount", "tokens":
				count, _ = r.json.Count()
			}
		}
		if isAudio {
			r.event.usage.set(field, count)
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
