package dialect

import (
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// OpenAIChat is chat completions, legacy completions, and vLLM-Omni's chat with sound.
var OpenAIChat = &Dialect{
	Name:      "openai_chat",
	Framings:  overSSE,
	Paths:     []string{"/completions"},
	Detect:    detectChat,
	NewReader: func() frameReader { return new(chatReader) },

	AnswerPaths: []string{"/completions"},
	ReadAnswer:  func(r *Reader) { new(chatReader).walk(r) },

	Keys: `choices created index delta role content text refusal reasoning reasoning_content reasoning_details
		tool_calls function function_call custom name finish_reason stop_reason logprobs system_fingerprint
		service_tier obfuscation modality audio data transcript token_ids prompt_filter_results
		audio_metadata` + openAIUsageKeys,
	UserKeys:   "arguments input metadata",
	Operation:  "chat",
	EndsAtDone: true,
}

func detectChat(p *probe) match {
	object := p.text("object")
	hasChoices := p.at("choices").Is(jsonscan.Array)
	switch {
	case hasPrefix(object, "chat.completion"), string(object) == "text_completion",
		hasChoices && p.has("model", "usage", "prompt_filter_results"),
		hasChoices && p.itemsHave("choices", "delta", "finish_reason", "logprobs", "token_ids"):
		return proves
	}
	return matchIf(hasChoices || p.has("usage"), fits)
}

type chatReader struct {
	// id is a hash of the completion's id, or 0.
	id uint64

	// The rest describes the current frame.
	toolDeltas  []toolDelta
	soundFormat sound.Format
}

func (c *chatReader) read(r *Reader) {
	id := c.walk(r)
	if !r.event.own || !r.checkable() {
		return
	}
	switch hash := hashOf(id); {
	case c.id == 0:
		c.id = hash
	case hash != 0 && hash != c.id:
		r.report(record.IDChanged)
	}
	// The SDKs read nothing after [DONE].
	for i := 0; i < len(c.toolDeltas) && !r.sawDone; i++ {
		followToolDelta(r, &c.toolDeltas[i])
	}
	clear(c.toolDeltas)
}

func (*chatReader) review(r *Reader, v *Verdict, complete bool) {
	v.note(record.MissingDone, complete && !r.sawDone)
	v.note(record.UnfinishedChoice, r.sawDone && r.choices.finished > 0 && !r.choices.allFinished())
}

// walk returns the completion's id.
func (c *chatReader) walk(r *Reader) (id []byte) {
	e := &r.event
	c.toolDeltas, c.soundFormat = c.toolDeltas[:0], sound.Format{}
	var modality []byte
	for key := range r.json.Fields {
		switch string(key) {
		case "id":
			id = r.json.Text()
		case "model":
			e.model = r.json.Text()
		case "choices":
			c.choices(r)
		case "usage":
			r.openAIUsage()
		case "modality":
			modality = r.json.Text()
		case "x_groq":
			readGroq(r)
		default:
			r.common(key)
		}
	}
	if string(modality) == "audio" && len(r.choices.updates) > 0 {
		c.omniSound(r)
	}
	return id
}

func (c *chatReader) choices(r *Reader) {
	r.event.own = r.json.Is(jsonscan.Array)
	for range r.json.Items {
		if r.json.Is(jsonscan.Object) {
			r.readChoice(func() (int64, []byte) { return c.choice(r) })
		}
	}
}

func (c *chatReader) choice(r *Reader) (index int64, reason []byte) {
	firstDelta := len(c.toolDeltas)
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			index, _ = r.json.Count()
		case "delta":
			c.delta(r)
		case "text":
			r.outputText(Answer)
		case "token_ids": // vLLM
			r.output(Answer, r.json.Truthy() && r.event.Output == 0)
		case "finish_reason":
			reason = r.json.Text()
		case "audio_metadata":
			c.soundFormat = readOmniSoundFormat(r)
		case "error":
			r.errorValue()
		}
	}
	for i := range c.toolDeltas[firstDelta:] {
		c.toolDeltas[firstDelta+i].choice = index
	}
	return index, reason
}

func (c *chatReader) delta(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "content":
			readChatContent(r)
		case "reasoning_content", "reasoning", "reasoning_text", "thinking":
			r.outputText(Reasoning)
		case "refusal", "images":
			r.output(Answer, r.json.Truthy())
		case "reasoning_details":
			for range r.json.Items {
				readReasoningDetail(r)
			}
		case "tool_calls":
			for range r.json.Items {
				c.addToolDelta(r, readToolCallDelta(r))
			}
		case "function_call":
			c.addToolDelta(r, readFunctionCallDelta(r))
		case "audio":
			readChatAudio(r)
		}
	}
}

func readChatContent(r *Reader) {
	if !r.json.Is(jsonscan.Array) {
		r.outputText(Answer)
		return
	}
	for range r.json.Items { // Mistral
		readContentPart(r)
	}
}

func readContentPart(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "text", "refusal", "image_url":
			r.outputText(Answer)
		case "thinking":
			if !r.json.Is(jsonscan.Array) {
				r.outputText(Reasoning)
				break
			}
			for range r.json.Items {
				r.output(Reasoning, r.json.AnyOf("text"))
			}
		}
	}
}

func readReasoningDetail(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "text":
			r.outputText(Reasoning)
		case "summary", "data":
			r.output(Summary, r.json.Truthy())
		}
	}
}

func readGroq(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "usage":
			r.openAIUsage()
		case "error":
			r.errorValue()
		}
	}
}
