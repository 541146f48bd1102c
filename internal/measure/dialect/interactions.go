package dialect

import (
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/sound"
)

// GeminiInteractions is Gemini's Interactions API. Its events go by their field event_type.
var GeminiInteractions = &Dialect{
	Name:     "gemini_interactions",
	Framings: overSSE,
	LikelyPaths: []string{
		"/v1/interactions", "/v1beta/interactions", "/v1alpha/interactions", "/v1beta/interactions/*",
	},
	Detect:    detectInteractions,
	NewReader: func() frameReader { return new(interactionsReader) },

	LikelyAnswerPaths: []string{"/v1/interactions", "/v1beta/interactions", "/v1alpha/interactions"},
	ReadAnswer:        readInteractionAnswer,

	Keys: `event_type event_id interaction interaction_id agent index step delta text content name data mime_type
		sample_rate channels signature total_input_tokens total_output_tokens total_thought_tokens
		total_cached_tokens total_tool_use_tokens total_tokens`,
	UserKeys:  "arguments partial_arguments result input tools metadata",
	Operation: "generate_content",
}

func detectInteractions(p *probe) match {
	kind := p.text("event_type")
	switch {
	case isAny(kind, "interaction.created", "interaction.completed") && p.has("interaction"),
		string(kind) == "step.delta" && p.has("index") && p.fieldHas("delta", "type"):
		return proves
	case string(kind) == "step.start" && p.fieldHas("step", "type"):
		return hints
	}
	return matchIf(isInteractionsEvent(kind) || isErrorName(kind), fits)
}

func isInteractionsEvent(kind []byte) bool { return hasPrefix(kind, "interaction.", "step.") }

type interactionsReader struct {
	// created is false in a stream that was resumed, which may begin anywhere.
	created bool
}

// interactionsStep is a step, or a delta to one.
type interactionsStep struct{ kind, arguments []byte }

var interactionsCounts = []tokenKey{
	{"total_input_tokens", inputTokens}, {"total_output_tokens", outputTokens}, {"total_cached_tokens", cachedPart},
	{"total_thought_tokens", thoughtTokens}, {"total_tool_use_tokens", toolPromptTokens},
}

func (s *interactionsReader) read(r *Reader) {
	e, index := &r.event, noIndex
	var step interactionsStep
	var status []byte
	for key := range r.json.Fields {
		switch string(key) {
		case "event_type":
			e.kind = r.json.Text()
		case "index":
			index = r.index()
		case "step", "delta":
			step = readInteractionsStep(r)
		case "status":
			status = r.json.Text()
		case "interaction":
			status = readInteraction(r)
		default:
			r.common(key)
		}
	}
	e.own, e.terminal = isInteractionsEvent(e.kind), string(e.kind) == "interaction.completed"
	e.failure.reported = e.failure.reported || isErrorName(e.kind)
	isServerTool := hasSuffix(step.kind, "_call") && string(step.kind) != "function_call"
	e.Working = string(e.kind) == "step.start" && (string(step.kind) == "thought" || isServerTool)
	finishInteraction(r, status)
	if r.checkable() {
		s.followCalls(r, uint64(index), step)
	}
}

// finishInteraction takes a status for the finish, unless the interaction is still under way.
func finishInteraction(r *Reader, status []byte) {
	if !isAny(status, "in_progress", "queued") {
		r.finishWith(status)
	}
}

func readInteractionAnswer(r *Reader) {
	finishInteraction(r, readInteraction(r))
	r.event.own = r.event.finish != "" && len(r.event.model) > 0
}

func (s *interactionsReader) followCalls(r *Reader, key uint64, step interactionsStep) {
	switch kind := string(r.event.kind); {
	case kind == "interaction.created":
		s.created = true
	case kind == "step.start" && string(step.kind) == "function_call":
		r.openCall(call{key: key})
	case kind == "step.delta":
		r.addArguments(r.findCall(key), step.arguments)
	case kind == "step.stop":
		r.closeCall(key)
	}
	r.checks.mayBeEmpty = !s.created
}

// readInteraction returns the interaction's status.
func readInteraction(r *Reader) (status []byte) {
	for key := range r.json.Fields {
		switch string(key) {
		case "model", "agent":
			if name := r.json.Text(); len(name) > 0 {
				r.event.model = name
			}
		case "status":
			status = r.json.Text()
		case "usage":
			readInteractionUsage(r)
		case "outputs", "steps":
			r.output(Answer, r.json.Truthy() && r.format == framing.Document)
		case "error":
			r.errorValue()
		}
	}
	return status
}

func readInteractionUsage(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "input_tokens_by_modality":
			r.readAudioTokens(inputAudioPart)
		case "output_tokens_by_modality":
			r.readAudioTokens(outputAudioPart)
		default:
			r.readCount(key, interactionsCounts)
		}
	}
}

func readInteractionsStep(r *Reader) (step interactionsStep) {
	var text, data, mediaType []byte
	var rate, channels int64
	hasContent := false
	for key := range r.json.Fields {
		present := false
		switch string(key) {
		case "type":
			step.kind = r.json.Text()
		case "text":
			text, present = r.textOrTruthy()
		case "data":
			data, present = r.textOrTruthy()
		case "arguments", "partial_arguments":
			step.arguments, present = r.textOrTruthy()
		case "content", "summary", "uri", "name", "result":
			present = r.json.Truthy()
		case "mime_type":
			mediaType = r.json.Text()
		case "sample_rate":
			rate, _ = r.json.Count()
		case "channels":
			channels, _ = r.json.Count()
		}
		hasContent = hasContent || present
	}
	switch string(step.kind) {
	case "user_input", "thought_signature":
	case "thought", "thought_summary":
		r.output(Summary, hasContent)
	case "audio":
		r.outputSound(data, interactionsSoundFormat(mediaType, rate, channels))
	default:
		r.output(Answer, hasContent)
		r.event.text = text
	}
	return step
}

func interactionsSoundFormat(mediaType []byte, rate, channels int64) sound.Format {
	if rate > 0 && (len(mediaType) == 0 || hasPrefix(mediaType, "audio/l16", "audio/L16", "audio/pcm")) {
		return sound.PCM16(rate, channels)
	}
	return sound.FormatOf(mediaType)
}
