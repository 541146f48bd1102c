package dialect

import (
	"github.com/ssetap/ssetap/internal/measure/sound"
)

// OpenAIMedia is speech, transcription and images, as OpenAI, Mistral and vLLM-Omni stream them.
var OpenAIMedia = &Dialect{
	Name:     "openai_media",
	Framings: overSSE,
	Paths: []string{
		"/audio/speech", "/audio/transcriptions", "/audio/translations", "/images/generations", "/images/edits",
	},
	Detect: func(p *probe) match {
		return matchIf(isMediaEvent(p.kind) || string(p.text("object")) == omniImageChunk, proves)
	},
	NewReader: func() frameReader { return new(mediaReader) },

	LikelyAnswerPaths: []string{"/audio/transcriptions", "/audio/translations", "/images/generations", "/images/edits"},
	ReadAnswer:        readDataAnswer,

	Keys: `audio audio_data delta text b64_json data logprobs partial_image_index
		response_format` + openAIUsageKeys,
	Operation:  "generate_content",
	MayBeEmpty: true,
}

// omniImageChunk is the object of each of vLLM-Omni's frames for an edited image.
const omniImageChunk = "image.edit.chunk"

func isMediaEvent(kind []byte) bool {
	return hasPrefix(kind, "speech.audio.", "transcript.text.", "image_generation.", "image_edit.") ||
		isAny(kind, "transcription.text.delta", "transcription.segment", "transcription.language", "transcription.done")
}

type mediaReader struct {
	delivered bool
	// editsImage reports that the stream is vLLM-Omni's for an edited image, which has no last event of its own.
	editsImage bool
}

func (m *mediaReader) awaitsDone() bool { return m.editsImage }

func (m *mediaReader) read(r *Reader) {
	e := &r.event
	var audio, object []byte
	var payload bool
	for key := range r.json.Fields {
		switch string(key) {
		case "audio", "audio_data":
			audio = r.json.Text()
		case "delta", "text", "b64_json", "data":
			text, present := r.textOrTruthy()
			e.text, payload = text, payload || present
		case "object":
			object = r.json.Text()
			e.failure.reported = e.failure.reported || isErrorName(object)
		case "model":
			e.model = r.json.Text()
		case "usage":
			r.openAIUsage()
		default:
			r.common(key)
		}
	}
	if !r.valid() {
		return
	}
	e.own = isMediaEvent(e.kind)
	switch string(e.kind) {
	case "speech.audio.delta":
		r.outputSound(audio, sound.Format{})
	case "transcript.text.delta", "transcript.text.segment", "transcription.text.delta", "transcription.segment",
		"image_generation.partial_image", "image_edit.partial_image":
		r.output(Answer, payload)
	case "image_generation.completed", "image_edit.completed":
		r.output(Answer, payload)
		e.terminal = true
	case "transcript.text.done", "transcription.done": // These repeat the transcript.
		r.output(Answer, payload && !m.delivered)
		e.terminal, e.text = true, nil
	case "speech.audio.done":
		e.terminal = true
	}
	if string(object) == omniImageChunk {
		r.output(Answer, payload)
		e.own, m.editsImage = true, true
	}
	m.delivered = m.delivered || e.Output != 0
}
