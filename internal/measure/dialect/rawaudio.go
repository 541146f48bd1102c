package dialect

import "github.com/ssetap/ssetap/internal/measure/framing"

// RawAudio is the sound that a speech endpoint sends with no events around it. It has no terminal mark, error, model
// or usage, so only a broken transfer shows a failure.
var RawAudio = &Dialect{
	Name:      "raw_audio",
	Framings:  []*framing.Format{framing.RawAudio},
	Paths:     []string{"/audio/speech", "/text-to-speech/*", "/v1/speak", "/tts"},
	NewReader: func() frameReader { return audioReader{} },

	Operation: "generate_content",
	Binary:    true, MayBeEmpty: true,
}

type audioReader struct{}

func (audioReader) read(r *Reader) { r.addClip(r.frame.Sound) }

func (audioReader) complete(*Reader) bool { return true }
