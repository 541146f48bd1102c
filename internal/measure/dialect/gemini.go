package dialect

import (
	"strings"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/internal/measure/sound"
	"github.com/ssetap/ssetap/sse/record"
)

// Gemini is streamGenerateContent. It has no terminal event, and is complete once each candidate has finished.
var Gemini = &Dialect{
	Name:          "gemini",
	Framings:      []*framing.Format{framing.SSE, framing.JSONArray},
	Paths:         []string{":streamGenerateContent"},
	PromisedPaths: []string{":streamGenerateContent", ":generateContent"},
	Detect: func(p *probe) match {
		if p.has("usageMetadata", "promptFeedback") || p.itemsHave("candidates", "content", "finishReason") ||
			p.fieldHas("response", "candidates", "usageMetadata", "promptFeedback") {
			return proves
		}
		return matchIf(p.has("candidates", "modelVersion"), fits)
	},
	NewReader: stateless(readGemini).newReader,

	AnswerPaths: []string{":generateContent", ":streamGenerateContent", ":embedContent", ":batchEmbedContents"},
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
	{"responseTokenCount", outputTokens}, {"totalTokenCount", totalTokens},
}

func readGemini(r *Reader) {
	for key := range r.json.Fields {
		if string(key) != "response" {
			readGeminiField(r, key)
			continue
		}
		for key := range r.json.Fields { // Code Assist wraps each frame.
			readGeminiField(r, key)
		}
	}
}

func readGeminiField(r *Reader, key []byte) {
	e := &r.event
	switch string(key) {
	case "modelVersion":
		e.model = r.json.Text()
	case "candidates":
		e.own = true
		readGeminiCandidates(r)
	case "embedding", "embeddings":
		e.own = true
	case "promptFeedback":
		e.own = true
		readPromptFeedback(r)
	case "usageMetadata":
		readGeminiUsage(r)
	default:
		r.common(key)
	}
}

func readPromptFeedback(r *Reader) {
	for range r.under("blockReason") {
		if reason := r.json.Scalar(); len(reason) > 0 && !isAny(reason, "0") {
			r.finishAs(record.FinishContentFilter, reason)
			r.choices.add(choice{finished: true})
		}
	}
}

func readGeminiUsage(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "promptTokensDetails":
			r.readAudioTokens(inputAudioPart)
		case "candidatesTokensDetails", "responseTokensDetails":
			r.readAudioTokens(outputAudioPart)
		default:
			r.readCount(key, geminiCounts)
		}
	}
	// For a file that is given by its URL, only the total may count the prompt.
	u := &r.event.usage
	if surplus, _ := u.surplus(); surplus > 0 && !u.has(inputTokens) {
		u.set(inputTokens, surplus)
	}
}

func readGeminiCandidates(r *Reader) {
	for range r.json.Items {
		if r.json.Is(jsonscan.Object) {
			r.readChoice(func() choice { return readGeminiCandidate(r) })
		}
	}
}

func readGeminiCandidate(r *Reader) (update choice) {
	var reason []byte
	for key := range r.json.Fields {
		switch string(key) {
		case "index":
			update.index, _ = r.json.Count()
		case "finishReason":
			reason = readGeminiReason(r)
		case "content":
			readGeminiContent(r)
		}
	}
	if update.finished = len(reason) > 0 && string(reason) != unspecifiedReason; update.finished {
		r.finishWith(reason)
	}
	return update
}

const unspecifiedReason = "FINISH_REASON_UNSPECIFIED"

// Google's Go client asks for reasons as numbers. The two APIs agree on the first six.
var (
	geminiReasons = strings.Fields(unspecifiedReason + ` STOP MAX_TOKENS SAFETY RECITATION OTHER LANGUAGE BLOCKLIST
		PROHIBITED_CONTENT SPII MALFORMED_FUNCTION_CALL IMAGE_SAFETY UNEXPECTED_TOOL_CALL TOO_MANY_TOOL_CALLS`)
	vertexReasons = strings.Fields(unspecifiedReason + ` STOP MAX_TOKENS SAFETY RECITATION OTHER BLOCKLIST
		PROHIBITED_CONTENT SPII MALFORMED_FUNCTION_CALL MODEL_ARMOR`)
)

func readGeminiReason(r *Reader) []byte {
	if r.json.Is(jsonscan.String) {
		return r.json.Text()
	}
	reasons := geminiReasons
	if strings.Contains(r.request.Path, "/locations/") || strings.Contains(r.request.Path, "/publishers/") {
		reasons = vertexReasons
	}
	switch number, ok := r.json.Count(); {
	case !ok:
		return nil
	case number < int64(len(reasons)):
		return []byte(reasons[number])
	}
	return []byte("OTHER")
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
	mediaType, data := readGeminiBlob(r)
	if !hasPrefix(mediaType, "audio") {
		return isObject
	}
	r.outputSound(data, sound.FormatOf(mediaType))
	return false
}

func readGeminiBlob(r *Reader) (mediaType, data []byte) {
	for key := range r.json.Fields {
		switch string(key) {
		case "mimeType":
			mediaType = r.json.Text()
		case "data":
			data = r.json.Text()
		}
	}
	return mediaType, data
}
