package dialect

import "bytes"

// responses reads the OpenAI Responses API. It goes by the JSON type, since some senders name no events.
func (r *Reader) responses() {
	var delta, whole, anyItem bool
	index := noIndex
	for key := range r.json.fields {
		switch string(key) {
		case "delta":
			delta = r.json.truthy()
		case "text", "arguments", "refusal", "input":
			whole = r.json.truthy() || whole
		case "item":
			whole = r.responseItem()
		case "output_index":
			if n, ok := r.json.count(); ok {
				index = n
			}
		case "response":
			anyItem = r.response()
		default:
			r.common(key)
		}
	}

	s, f := &r.said, &r.frame
	event, _ := bytes.CutPrefix(s.kind, []byte("response."))
	switch {
	case bytes.HasSuffix(event, []byte(".delta")):
		f.Output, f.Audio = delta, delta && string(event) == "audio.delta"
	case bytes.HasSuffix(event, []byte(".partial_image")):
		f.Output = true
	case bytes.HasSuffix(event, []byte(".done")):
		// These repeat earlier output, yet some items arrive in no other way.
		f.Output = whole && !r.items.delivered(index)
	case string(event) == "completed", string(event) == "incomplete", string(event) == "failed":
		s.terminal = true
		s.error.reported = s.error.reported || string(event) == "failed"
		f.Output = anyItem && !r.items.delivered(noIndex)
	}
	s.item = itemNews{f.Output, index}
}

// response reads a response object, and tells whether it holds any output.
func (r *Reader) response() (output bool) {
	for key := range r.json.fields {
		switch string(key) {
		case "model":
			r.said.model = r.json.text()
		case "usage":
			r.openAIUsage()
		case "error":
			r.errorValue()
		case "incomplete_details":
			r.said.finish = r.json.textOf("reason")
		case "output":
			for range r.json.items {
				output = r.responseItem() || output
			}
		}
	}
	return output
}

func (r *Reader) responseItem() (output bool) {
	for key := range r.json.fields {
		switch string(key) {
		case "type":
			kind := r.json.text()
			output = output || bytes.HasSuffix(kind, []byte("_call")) || string(kind) == "mcp_approval_request"
		case "content", "summary":
			for range r.json.items {
				output = r.json.anyOf("text", "refusal") || output
			}
		}
	}
	return output
}

const noIndex int64 = -1

type itemNews struct {
	output bool
	index  int64
}

// items remembers which output items have delivered something. Items come in order, so it keeps a
// window of the last 64 and takes older ones as delivered.
type items struct {
	any       bool
	unindexed bool
	highest   int64
	window    uint64 // Bit n stands for item highest-n.
}

func (it *items) commit(news itemNews) {
	if !news.output {
		return
	}
	it.any = true
	if news.index == noIndex {
		it.unindexed = true
		return
	}
	if news.index > it.highest {
		it.window <<= news.index - it.highest
		it.highest = news.index
	}
	it.window |= 1 << (it.highest - news.index)
}

func (it *items) delivered(index int64) bool {
	if index == noIndex || it.unindexed {
		return it.any
	}
	age := it.highest - index
	return age >= 64 || age >= 0 && it.window&(1<<age) != 0
}
