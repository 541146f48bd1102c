package mock

import (
	"encoding/base64"
	"encoding/binary"
	"math"
	"time"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// AudioEvery says which content frames of a vLLM-Omni stream are audio: every eighth, and the last.
const AudioEvery = 8

// SpeechChunk is the length of the sound in each content frame from the speech endpoint.
const SpeechChunk = 100 * time.Millisecond

const (
	sampleRate    = 24000 // Mono, 16 bits.
	maxWholeAudio = 10 * time.Minute

	// unknownLength stands for both lengths in the header of a WAV stream, as in vLLM-Omni's.
	unknownLength = math.MaxUint32
)

var (
	omniAPI = api{framing: &sse, stream: streamOmni, whole: wholeChat, failure: chatFailure, faults: completionFaults}

	speechAPI = api{
		framing: &sse, stream: streamSpeech, faults: []Fault{ForeignFrame},
		failure: func(errorType string, n int) []event { return chatFailure(errorType, n)[:1] }, // It has no [DONE].
	}

	rawSpeechAPI = api{framing: &rawWAV, stream: streamRawSpeech, whole: func(a answer) whole {
		length := min(time.Duration(a.tokens())*SpeechChunk, maxWholeAudio)
		return whole{contentType: rawWAV.contentType, body: wav(length), soundBytes: pcmBytes(length)}
	}}
)

func pcmBytes(d time.Duration) int { return 2 * int(d*sampleRate/time.Second) }

// silence returns raw PCM.
func silence(d time.Duration) []byte { return make([]byte, pcmBytes(d)) }

// noise returns raw PCM that, like speech and unlike silence, hardly compresses.
func (p plan) noise(d time.Duration) []byte {
	pcm := silence(d)
	for i := range pcm {
		pcm[i] = byte(p.random.Uint32())
	}
	return pcm
}

func wavHeader(soundBytes uint32) []byte {
	const afterRIFF = 36 // The bytes of the header that its first length counts.
	riffBytes := uint32(min(uint64(soundBytes)+afterRIFF, unknownLength))
	header, _ := binary.Append(nil, binary.LittleEndian, struct { // A struct of fixed size cannot fail.
		riff, size, wave, format, formatSize uint32
		codec, channels                      uint16
		rate, bytesPerSecond                 uint32
		frameBytes, bits                     uint16
		data, dataSize                       uint32
	}{
		tag("RIFF"), riffBytes, tag("WAVE"), tag("fmt "), 16,
		1, 1, sampleRate, 2 * sampleRate, 2, 16, tag("data"), soundBytes,
	})
	return header
}

func tag(name string) uint32 { return binary.LittleEndian.Uint32([]byte(name)) }

func wav(d time.Duration) []byte {
	pcm := silence(d)
	return append(wavHeader(uint32(len(pcm))), pcm...)
}

// streamOmni is chat as vLLM-Omni speaks it, where an audio frame's content is a whole WAV file in base64.
func streamOmni(s *script) {
	chunk := func(modality, content string) event {
		o := s.contentChunk(chatChunk, object{"delta": object{"content": content}})
		o["modality"] = modality
		return frame(o)
	}
	sound := base64.StdEncoding.EncodeToString(wav(s.AudioChunk))
	frames, words := s.tokens(), 0
	openChat(s)
	for i := 0; i < frames && !s.stopped; i++ {
		if (i+1)%AudioEvery == 0 || i == frames-1 {
			s.sendContent(block{}, chunk("audio", sound))
			continue
		}
		s.sendContent(block{}, chunk("text", word(words)))
		words++
	}
	endCompletion(s, chatChunk, object{"delta": object{}}, words)
}

func streamSpeech(s *script) {
	tokens := s.tokens()
	delta := frame(object{"type": "speech.audio.delta", "audio": silence(SpeechChunk)})
	s.sendPieces(block{}, tokens, func(string) event { return delta })
	usage := object{"input_tokens": inputTokens, "output_tokens": tokens, "total_tokens": inputTokens + tokens}
	s.send(frame(object{"type": "speech.audio.done", "usage": usage}).terminal().counting(inputTokens, tokens, 0))
}

// streamRawSpeech sends a WAV header on its own, and then bare samples. Any clean end completes it.
func streamRawSpeech(s *script) {
	pcm := silence(SpeechChunk)
	sound := event{data: pcm, Meaning: refclient.Meaning{Frame: true, Finish: true, AudioBytes: len(pcm)}}
	s.send(event{data: wavHeader(unknownLength)})
	s.sendPieces(block{}, s.tokens(), func(string) event { return sound })
}
