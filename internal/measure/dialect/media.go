package dialect

// media reads OpenAI speech, transcription and images. Their final events repeat a transcript, but
// hold the finished image.
func (r *Reader) media() {
	var payload bool
	for key := range r.json.fields {
		switch string(key) {
		case "audio", "delta", "text", "b64_json":
			payload = r.json.truthy() || payload
		case "model":
			r.said.model = r.json.text()
		case "usage":
			r.openAIUsage()
		default:
			r.common(key)
		}
	}

	s, f := &r.said, &r.frame
	switch string(s.kind) {
	case "speech.audio.delta":
		f.Output, f.Audio = payload, payload
	case "transcript.text.delta", "transcript.text.segment", "image_generation.partial_image", "image_edit.partial_image":
		f.Output = payload
	case "image_generation.completed", "image_edit.completed":
		f.Output, s.terminal = payload, true
	case "transcript.text.done":
		f.Output, s.terminal = payload && !r.items.any, true
	case "speech.audio.done":
		s.terminal = true
	}
	s.item = itemNews{f.Output, noIndex}
}
