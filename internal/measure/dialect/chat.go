package dialect

import (
	"strings"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// OpenAIChat is chat completions, legacy completions, and vLLM-Omni's chat with sound.
var OpenAIChat = &Dialect{
	Name:          "openai_chat",
	Framings:      overSSE,
	Paths:         []string{"/completions"},
	PromisedPaths: []string{"/chat/completions", "/v1/completions"},
	Detect:        detectChat,
	NewReader:     func() frameReader { return new(chatReader) },

	AnswerPaths: []string{"/completions"},
	ReadAnswer:  func(r *Reader) { (&chatReader{whole: true}).read(r) },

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
	// whole reports that the one frame is an answer that does not stream.
	whole bool
	// firstIDs are those of choice 0, and otherIDs those of the rest.
	firstIDs choiceIDs
	otherIDs []choiceIDs

	// The rest describes the current frame.
	toolDeltas  []toolDelta
	soundFormat sound.Format
	// mayBeEmpty reports that a choice has ended in a way that excuses an answer with no output.
	mayBeEmpty bool
}

func (c *chatReader) read(r *Reader) {
	id := c.walk(r)
	if !r.event.own || !r.checkable() {
		return
	}
	c.checkID(r, hashOf(id))
	if c.mayBeEmpty {
		r.checks.mayBeEmpty = true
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
	c.toolDeltas, c.soundFormat, c.mayBeEmpty = c.toolDeltas[:0], sound.Format{}, false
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
	if e.usage.has(totalTokens) {
		addGeminiThoughts(r)
	}
	return id
}

// addGeminiThoughts takes the reasoning that Gemini's endpoint for this API counts only in the total. Another
// sender's surplus may be anything.
func addGeminiThoughts(r *Reader) {
	u := &r.event.usage
	surplus, _ := u.surplus()
	if surplus <= 0 || !u.has(inputTokens) {
		return
	}
	model := strings.ToLower(r.Model + string(r.event.model))
	if strings.Contains(model, "gemini") || strings.Contains(r.request.Path, "/v1beta/openai/") {
		u.set(outputTokens, u.counts[outputTokens]+surplus)
		u.set(reasoningPart, surplus)
	}
}

func (c *chatReader) choices(r *Reader) {
	r.event.own = r.json.Is(jsonscan.Array)
	for range r.json.Items {
		if r.json.Is(jsonscan.Object) {
			r.readChoice(func() choice { return c.choice(r) })
		}
	}
}

func (c *chatReader) choice(r *Reader) (update choice) {
	firstDelta := len(c.toolDeltas)
	var reason, nativeReason []byte
	var hasText, hasDelta, matchedStop bool
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			update.index, _ = r.json.Count()
		case "delta":
			update.role, hasDelta = c.delta(r), true
		case "message": // In a stream, Perplexity repeats the text so far here.
			if c.whole {
				update.role, hasDelta = c.delta(r), true
			}
		case "text":
			r.outputText(Answer)
			hasText = true
		case "token_ids": // vLLM
			r.output(Answer, r.json.Truthy() && r.event.Output == 0)
		case "finish_reason":
			reason = r.json.Text()
		case "native_finish_reason":
			nativeReason = r.json.Text()
		case "stop_reason", "matched_stop": // vLLM and SGLang give a stop sequence, or else a token's number.
			matchedStop = len(r.json.Text()) > 0
		case "audio_metadata":
			c.soundFormat = readOmniSoundFormat(r)
		case "error":
			r.errorValue()
		}
	}
	for i := range c.toolDeltas[firstDelta:] {
		c.toolDeltas[firstDelta+i].choice = update.index
	}
	if update.finished = len(reason) > 0; update.finished {
		finishChatChoice(r, reason, nativeReason)
		// A legacy completion may be asked to fill in a gap, into which nothing belongs.
		c.mayBeEmpty = c.mayBeEmpty || matchedStop || isStopSequence(nativeReason) || hasText && !hasDelta
	}
	return update
}

// finishChatChoice lets a native token limit or filter outrank the reason, since OpenRouter says tool_calls of a call
// that was cut.
func finishChatChoice(r *Reader, reason, nativeReason []byte) {
	finish, native := finishOf(reason), finishOf(nativeReason)
	if finish != record.FinishError && (native == record.FinishLength || native == record.FinishContentFilter) {
		finish = native
	}
	r.finishAs(finish, reason)
}

// delta reads a delta or a whole message, and reports whether it has a role.
func (c *chatReader) delta(r *Reader) (hasRole bool) {
	for key := range r.json.Fields {
		switch string(key) {
		case "role":
			hasRole = r.json.Truthy()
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
			c.toolCalls(r)
		case "function_call":
			c.addToolDelta(r, readFunctionCallDelta(r))
		case "audio":
			readChatAudio(r)
		}
	}
	return hasRole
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
