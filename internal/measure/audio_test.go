package measure

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"testing"
	"time"
)

// wav returns a file of 24 kHz, 16-bit mono sound.
func wav(length time.Duration) []byte {
	samples := make([]byte, int(length.Seconds()*24000)*2)
	for i := range samples {
		samples[i] = byte(i * i >> 3)
	}
	le := binary.LittleEndian
	head := le.AppendUint32([]byte("RIFF"), uint32(36+len(samples)))
	head = append(head, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...)
	head = le.AppendUint32(le.AppendUint32(head, 24000), 48000)
	head = le.AppendUint32(append(head, "\x02\x00\x10\x00data"...), uint32(len(samples)))
	return append(head, samples...)
}

func omni(sound []byte) string {
	return data(`{"model":"m","choices":[{"index":0,"delta":{"content":"` + base64.StdEncoding.EncodeToString(sound) + `"}}],"modality":"audio"}`)
}

func TestAudio(t *testing.T) {
	second := omni(wav(time.Second))
	for name, later := range map[string]string{
		"a header on each chunk":  second,
		"a header on the first":   omni(wav(time.Second)[44:]),
		"slashes that are quoted": strings.ReplaceAll(second, "/", `\/`),
	} {
		t.Run(name, func(t *testing.T) {
			tr := start(t, Config{Path: chatPath}).at(100*ms, word).at(200*ms, word).at(500*ms, second).at(1200*ms, later).at(2900*ms, later)
			expect(t, tr.at(3000*ms, finish+usage(3)+done).end(3000*ms, CleanEnd), fields{
				"first_audio_s": 0.5, "audio_duration_s": 3, "audio_rtf": 2.9 / 3, "audio_underrun_s": 0.4, "output_frames": 5,
				"time_per_output_token_s": 0.05,
			})
		})
	}
}

func TestAudioOfUnknownFormatHasOnlyItsFirstTime(t *testing.T) {
	for path, body := range map[string]string{
		chatPath:           omni([]byte("bare samples")) + done,
		"/v1/audio/speech": data(`{"type":"speech.audio.delta","audio":"AAAA"}`, `{"type":"speech.audio.done"}`),
	} {
		expect(t, start(t, Config{Path: path}).at(250*ms, body).end(time.Second, CleanEnd), fields{
			"outcome": "complete", "first_audio_s": 0.25, "audio_duration_s": nil, "audio_rtf": nil, "audio_underrun_s": nil,
		})
	}
}

func FuzzAudio(f *testing.F) {
	f.Add(wav(ms))
	f.Fuzz(func(t *testing.T, sound []byte) {
		r := start(t, Config{}).at(ms, omni(sound)).at(2*ms, omni(sound)).end(3*ms, CleanEnd)
		expect(t, r, fields{"frames": 2}) // Encoding fails on NaN and infinity.
		if (r.FirstAudio != nil) != (r.OutputFrames > 0) {
			t.Fatalf("%d output frames, and first audio at %v", r.OutputFrames, r.FirstAudio)
		}
		if r.AudioDuration != nil && (*r.AudioDuration < 0 || *r.AudioUnderrun < 0) {
			t.Fatalf("%v s of audio with an underrun of %v", *r.AudioDuration, *r.AudioUnderrun)
		}
	})
}
