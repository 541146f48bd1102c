package figure

import "github.com/ssetap/ssetap/sse/record"

// FirstAudio is the time to the first frame with sound.
var FirstAudio = &Figure{
	Name:      "first_audio_s",
	Field:     func(r *record.Record) **float64 { return &r.FirstAudio },
	Measure:   func(s *Stream) Value { return s.Sound.Frames.first() },
	FromStart: true, Live: true,
	Metric: "first_audio_seconds", Help: "Time from the request to the first frame with audio.",
	Heading: "audio", Phrase: "first after %s",
}

// AudioDuration is the length of the sound.
var AudioDuration = &Figure{
	Name:    "audio_duration_s",
	Field:   func(r *record.Record) **float64 { return &r.AudioDuration },
	Measure: ofSound(func(s *Sound) Value { return timed(s.Duration, false) }),
	Metric:  "audio_duration_seconds", Help: "The length of each stream's audio.",
	Heading: "audio", Phrase: "%s long",
}

// AudioRTF is the real-time factor. Under 1, the sound came faster than it plays.
var AudioRTF = &Figure{
	Name:  "audio_rtf",
	Field: func(r *record.Record) **float64 { return &r.AudioRTF },
	Measure: ofSound(func(s *Sound) Value {
		return Value{s.Frames.Last.At.Seconds() / s.Duration.Seconds(), true, s.Frames.Last.Blur > 0}
	}),
	Ratio: true, FromStart: true,
	Metric: "audio_real_time_factor", Help: "Time to the last audio frame over the length of the audio.",
	Heading: "audio", Phrase: "real-time factor %s",
}

// AudioUnderrun is the most that the sound fell behind a player.
var AudioUnderrun = &Figure{
	Name:    "audio_underrun_s",
	Field:   func(r *record.Record) **float64 { return &r.AudioUnderrun },
	Measure: ofSound(func(s *Sound) Value { return timed(s.Underrun, s.Blurred) }),
	Metric:  "audio_underrun_seconds", Help: "How far each stream's audio fell behind a player, at worst.",
	Heading: "audio", Phrase: "underrun %s",
}

// ofSound takes a measurement only of sound whose length is known.
func ofSound(measure func(*Sound) Value) func(*Stream) Value {
	return func(s *Stream) Value {
		if s.Sound.Duration == 0 {
			return Value{}
		}
		return measure(&s.Sound)
	}
}
