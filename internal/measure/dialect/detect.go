package dialect

import (
	"bytes"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/jsonscan"
	"github.com/ssetap/ssetap/sse/record"
)

// match is how well a frame fits a dialect.
type match uint8

const (
	noMatch match = iota
	// fits could be the dialect's, but tells nothing by itself.
	fits
	// hints is enough to guess the dialect from, until a frame does not fit.
	hints
	// proves can only be the dialect's.
	proves
)

// matchIf returns m if the condition holds.
func matchIf(condition bool, m match) match {
	if condition {
		return m
	}
	return noMatch
}

// basis is why a stream is taken to be in its dialect, from the weakest reason to the strongest.
type basis uint8

const (
	// unknown goes with Generic.
	unknown basis = iota
	// byHint gives way to the first frame that does not fit, JSON or not.
	byHint
	// byPath gives way if valid frames come and none of them fits.
	byPath
	// byFit is a path that a frame has borne out, or what a broken frame showed.
	byFit
	byFrame
)

const (
	// A stream may begin with a few frames of no dialect, such as a gateway's own notices. After this many it is
	// generic: leadingFrames with nothing to go by, and leadingFramesOnPath against its path.
	leadingFrames       = 3
	leadingFramesOnPath = 16
	// framesToSearch is for how many frames of no dialect the dialects are still tried, unless the path names one.
	framesToSearch = 64
)

func (r *Reader) adopt(d *Dialect, why basis) {
	if d != r.dialect {
		r.dialect, r.reader = d, d.NewReader()
	}
	r.basis = why
}

func (r *Reader) guessByPath() {
	path := r.request.Path
	whole := r.format == framing.Document || r.format == framing.Page
	if r.format == framing.EventStream || whole {
		r.Model = bedrockModel(path)
	}
	r.adopt(Generic, unknown)
	for _, d := range dialects {
		switch {
		case whole && d.answersAt(path), (r.request.Refused || r.format == framing.Page) && d.serves(path):
			r.dialect, r.basis = d, byPath
		case !d.comesIn(r.format):
			continue
		case matches(path, d.Paths), d.Binary && path == "":
			r.adopt(d, byPath)
		case matches(path, d.LikelyPaths):
			r.adopt(d, byHint)
		default:
			continue
		}
		return
	}
}

// Expected reports whether the request's path, or a frame, has named a dialect.
func (r *Reader) Expected() bool { return r.dialect != Generic }

// Recognised reports whether the frames so far make the body a stream. Any SSE is one, and a body in another framing
// only if it is a model's.
func (r *Reader) Recognised() bool {
	return r.format == framing.SSE || r.basis >= byFit || r.basis == byPath && r.strangers == 0
}

// Provisional reports whether the frames so far were of no dialect, and a next one may still show the stream's.
func (r *Reader) Provisional() bool {
	return r.basis == unknown && r.strangers < leadingFrames || r.basis == byPath && r.strangers > 0
}

// isFeed reports whether the latest frame counts as output whatever it holds.
func (r *Reader) isFeed() bool {
	return r.dialect.Feed || r.basis == byPath && r.strangers > 0 && r.event.Fault == ""
}

// chooseReader returns the reader for an object while no frame has proved the dialect.
func (r *Reader) chooseReader(data []byte) frameReader {
	if r.basis == unknown && r.strangers >= framesToSearch && !r.checks.pathOverruled {
		return r.reader
	}
	p := newProbe(r.frame.Name, data)
	defer p.free()
	if !p.valid && !r.event.partial || isKeepAlive(p.kind) {
		return genericReader
	}
	found, strength := r.detect(p)
	reportsError := p.reportsError() && r.basis >= byPath
	switch {
	case strength == proves:
		r.settle(found, byFrame)
	case r.basis >= byPath && (reportsError || r.dialect.Detect(p) >= fits):
		r.settle(r.dialect, byFit)
	case r.basis == byHint && r.dialect.Detect(p) >= fits:
	case r.basis < byPath && strength == hints && r.strangers == 0:
		r.adopt(found, byHint)
	case r.basis == byFit, r.basis != unknown && r.event.partial:
	default:
		r.noteStranger()
		return genericReader
	}
	return r.reader
}

// settle takes a dialect that a frame has shown.
func (r *Reader) settle(d *Dialect, why basis) {
	r.event.Retracts = r.strangers > 0 && !d.Feed
	r.strangers, r.lastWords = 0, nil
	r.adopt(d, why)
	if why != byFrame || d.Operation == "" {
		return
	}
	promised := r.promisedDialect()
	if promised != nil && promised != d {
		r.report(record.WrongDialect)
	}
	// Elsewhere, as for speech or at an application's own path, a stream may come unasked.
	if r.request.Asked.wantsWhole() && (promised != nil || d == Ollama) {
		r.report(record.WrongResponseMode)
	}
}

// promisedDialect returns the only dialect that a client of the request's path can read, or nil.
func (r *Reader) promisedDialect() *Dialect {
	for _, d := range dialects {
		if matches(r.request.Path, d.PromisedPaths) {
			return d
		}
	}
	return nil
}

func (r *Reader) noteStranger() {
	r.strangers++
	if r.basis == byPath && r.strangers == leadingFramesOnPath {
		r.checks.pathOverruled = true
	}
	if r.basis == byHint || r.checks.pathOverruled {
		r.adopt(Generic, unknown)
	}
}

// detect returns the dialect that a frame fits best. The current one wins a tie.
func (r *Reader) detect(p *probe) (best *Dialect, strength match) {
	best, strength = r.dialect, r.dialect.Detect(p)
	for _, d := range dialects {
		if strength == proves {
			break
		}
		if !d.comesIn(r.format) {
			continue
		}
		if m := d.Detect(p); m > strength {
			best, strength = d, m
		}
	}
	return best, strength
}

// noteForeign reports whether a frame that the stream's own dialect did not recognise is another dialect's. Its
// content is then not read, since the client's SDK does not read it either.
func (r *Reader) noteForeign(data []byte) bool {
	p := newProbe(r.frame.Name, data)
	defer p.free()
	found, strength := r.detect(p)
	if strength < proves || found == r.dialect {
		return false
	}
	r.begin(r.frame, data)
	r.event.foreign = found
	r.report(record.ForeignFrame)
	r.Lose()
	return true
}

// hintByName takes a frame that is no object, and whose name may still tell a dialect.
func (r *Reader) hintByName() {
	if r.strangers > 0 || len(r.frame.Name) == 0 {
		return
	}
	p := newProbe(r.frame.Name, nil)
	defer p.free()
	if found, strength := r.detect(p); strength == hints {
		r.adopt(found, byHint)
	}
}

// guessByBrokenFrame takes the dialect that the readable start of a broken payload belongs to. Otherwise a stream
// whose every frame is broken would pass for a healthy feed of text.
func (r *Reader) guessByBrokenFrame(data []byte) {
	data = bytes.TrimPrefix(data, []byte("data:"))
	if jsonscan.StartsWith(data, '{') {
		p := newProbe(r.frame.Name, data)
		defer p.free()
		if found, strength := r.detect(p); strength == proves {
			r.settle(found, byFit)
			return
		}
	}
	r.lastWords = nil
	r.noteStranger()
}
