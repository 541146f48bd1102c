package mock

import (
	"encoding/base64"
	"encoding/binary"
	"time"
)

// AudioEvery says which content frames of a vLLM-Omni stream are audio: every eighth, and the last.
const AudioEvery = 8

const (
	sampleRate    = 24000 // Mono, 16 bits.
	speechChunk   = 100 * time.Millisecond
	maxWholeAudio = 10 * time.Minute
)

// silence returns raw PCM.
func silence(d time.Duration) []byte { return make([]byte, 2*int(d*sampleRate/time.Second)) }

func wav(d time.Duration) []byte {
	pcm := silence(d)
	header, _ := binary.Append(nil, binary.LittleEndian, struct { // A struct of fixed size cannot fail.
		riff, size, wave, format, formatSize uint32
		codec, channels                      uint16
		rate, bytesPerSecond                 uint32
		frameBytes, bits                     uint16
		data, dataSize                       uint32
	}{
		tag("RIFF"), uint32(36 + len(pcm)), tag("WAVE"), tag("fmt "), 16,
		1, 1, sampleRate, 2 * sampleRate, 2, 16, tag("data"), uint32(len(pcm)),
	})
	return append(header, pcm...)
}

func tag(name string) uint32 { return binary.LittleEndian.Uint32([]byte(name)) }

// omni is chat as vLLM-Omni speaks it, where an audio frame's content is a whole WAV file in base64.
func omni(r request, frames int, chunk time.Duration) script {
	audioFrames := (frames + AudioEvery - 1) / AudioEvery
	withModality := func(modality, content string) event {
		o := chatDelta(r, object{"content": content})
		o["modality"] = modality
		return frame(o)
	}
	audio := withModality("audio", base64.StdEncoding.EncodeToString(wav(chunk)))
	s := chat(r, frames-audioFrames)
	s.content = func(i int) event {
		if (i+1)%AudioEvery == 0 || i == frames-1 {
			return audio
		}
		return withModality("text", word(i-i/AudioEvery))
	}
	return s
}

func speech(r request, frames int) script {
	delta := frame(object{"type": "speech.audio.delta", "audio": base64.StdEncoding.EncodeToString(silence(speechChunk))})
	usage := object{"input_tokens": inputTokens, "output_tokens": frames, "total_tokens": inputTokens + frames}
	return script{
		streamed: r.StreamFormat == "sse",
		content:  func(int) event { return delta },
		closing:  []event{frame(object{"type": "speech.audio.done", "usage": usage}).terminal().counting(inputTokens, frames)},
		failure:  chatFailure()[:1],
		whole: func() (string, []byte) {
			return "audio/wav", wav(min(time.Duration(frames)*speechChunk, maxWholeAudio))
		},
	}
}
