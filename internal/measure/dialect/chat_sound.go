package dialect

import "github.com/ssetap/ssetap/internal/measure/sound"

// omniSound takes the content of a frame of vLLM-Omni for the base64 that it is.
func (c *chatReader) omniSound(r *Reader) {
	e := &r.event
	if e.Output&Audio == 0 {
		content := e.text
		e.Output, e.text = 0, nil
		r.outputSound(content, c.soundFormat)
	}
	// vLLM-Omni counts no tokens for sound, and puts that 0 where the text's count was.
	if e.usage.counts[outputTokens] == 0 {
		e.usage.forget(outputTokens)
	}
}

func readChatAudio(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "data":
			r.outputSound(r.json.Text(), sound.Format{})
		case "transcript":
			r.output(Answer, r.json.Truthy())
		}
	}
}

func readOmniSoundFormat(r *Reader) sound.Format {
	var rate, channels int64
	compressed := false
	for key := range r.json.Fields {
		switch string(key) {
		case "sample_rate_hz":
			rate, _ = r.json.Count()
		case "channels":
			channels, _ = r.json.Count()
		case "format":
			compressed = !hasPrefix(r.json.Text(), "pcm", "wav")
		}
	}
	if compressed {
		return sound.Format{}
	}
	return sound.PCM16(rate, channels)
}
