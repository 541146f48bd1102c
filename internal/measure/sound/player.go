package sound

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
)

// Player follows a stream's sound as a player would that starts at the first sample and never pauses.
type Player struct {
	format Format
	bytes  int64
	// unmeasured reports that the length of some of the sound is unknown.
	unmeasured bool
}

// Play takes a clip that arrived now and adds it to heard. It reports whether the clip had any sound, which a bare
// header does not.
func (p *Player) Play(heard *figure.Sound, now figure.Moment, clip Clip) bool {
	if !p.format.Known() {
		p.format = clip.Format
	}
	if clip.Bytes == 0 && !clip.Partial {
		return false
	}
	heard.Frames.Add(now)
	p.unmeasured = p.unmeasured || clip.Partial || !p.format.Known()
	switch {
	case p.unmeasured:
		heard.Duration = 0
	case clip.Format.Known() && clip.Format != p.format:
		// vLLM-Omni's benchmark leaves out a clip in another format than the first, and so do these figures.
	default:
		heard.Underrun = max(heard.Underrun, now.At-heard.Frames.First.At-heard.Duration)
		heard.Blurred = heard.Blurred || now.Blur > 0
		p.bytes += clip.Bytes
		seconds := float64(p.bytes/int64(p.format.FrameBytes)) / float64(p.format.Rate)
		heard.Duration = time.Duration(seconds * float64(time.Second))
	}
	return true
}
