package dialect

import (
	"bytes"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// Gemini is streamGenerateContent. It has no terminal event, and is complete once each candidate has finished.
var Gemini = &Dialect{
	Name:     "gemini",
	Framings: []*framing.Format{framing.SSE, framing.JSONArray},
	Paths:    []string{":streamGenerateContent"},
	Detect: func(p *probe) match {
		if p.has("usageMetadata", "promptFeedback") || p.itemsHave("candidates", "content", "finishReason") {
			return proves
		}
		return matchIf(p.has("candidates", "modelVersion"), fits)
	},
	NewReader: stateless(readGemini).newReader,

	AnswerPaths: []string{":generateContent"},
	ReadAnswer:  readGemini,

	Keys: `candidates content parts role index text thought thoughtSignature functionCall functionResponse name
		inlineData mimeType data finishReason safetyRatings promptFeedback blockReason usageMetadata modelVersion
		responseId promptTokenCount candidatesTokenCount thoughtsTokenCount cachedContentTokenCount totalTokenCount`,
	UserKeys:  "args partialArgs response",
	Operation: "generate_content",
}

var geminiCounts = []tokenKey{
	{"promptTokenCount", inputTokens}, {"candidatesTokenCount", outputTokens}, {"thoughtsTokenCount", thoughtTokens},
	{"cachedContentTokenCount", cachedPart}, {"toolUsePromptTokenCount", toolPromptTokens},
}

func readGemini(r *Reader) {
	e := &r.event
	for key := range r.json.Fields {
		switch string(key) {
		case "modelVersion":
			e.model = r.json.Text()
		case "candidates":
			e.own = true
			readGeminiCandidates(r)
		case "promptFeedback":
			e.own = true
			if reason := r.json.TextOf("blockReason"); len(reason) > 0 {
				r.finishAs(record.FinishContentFilter, reason)
				r.choices.add(choice{finished: true})
			}
		case "usageMetadata":
			r.readUsage(geminiCounts)
		default:
			r.common(key)
		}
	}
}

func readGeminiCandidates(r *Reader) {
	for range r.json.Items {
		if r.json.Is(jsonscan.Object) {
			r.readChoice(func() (int64, []byte) { return readGeminiCandidate(r) })
		}
	}
}

func readGeminiCandidate(r *Reader) (index int64, reason []byte) {
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			index, _ = r.json.Count()
		case "finishReason":
			reason = r.json.Text()
		case "content":
			readGeminiContent(r)
		}
	}
	if string(reason) == "FINISH_REASON_UNSPECIFIED" {
		return index, nil
	}
	return index, reason
}

func readGeminiContent(r *Reader) {
	for range r.under("parts") {
		for range r.json.Items {
			readGeminiPart(r)
		}
	}
}

func readGeminiPart(r *Reader) {
	kind, present := Answer, false
	for key := range r.json.Fields {
		switch string(key) {
		case "text":
			text, hasText := r.textOrTruthy()
			r.event.text, present = text, present || hasText
		case "thought": // Gemini sends summaries of its thoughts, and never their tokens.
			if r.json.Truthy() {
				kind = Summary
			}
		case "functionCall", "fileData", "executableCode", "codeExecutionResult", "toolCall", "toolResponse",
			"audioTranscription":
			present = r.json.Truthy() || present
		case "inlineData":
			present = readGeminiInlineData(r) || present
		}
	}
	r.output(kind, present)
}

// readGeminiInlineData notes sound, and reports whether the data is something else.
func readGeminiInlineData(r *Reader) bool {
	isObject := r.json.Is(jsonscan.Object)
	var mediaType, data []byte
	for key := range r.json.Fields {
		switch string(key) {
		case "mimeType":
			mediaType = r.json.Text()
		case "data":
			data = r.json.Text()
		}
	}
	if !bytes.HasPrefix(mediaType, []byte("audio")) {
		return isObject
	}
	r.outputSound(data, sound.FormatOf(mediaType))
	return false
}
