package measure

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure/dialect"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/sse/record"
)

// takeFrame reads, judges and times one frame, which arrived with the latest chunk.
func (t *Tracker) takeFrame(f *framing.Frame) *dialect.Meaning {
	// The frame may be the terminal one, and must still end a stall.
	couldStall := t.canStall()
	m := t.reader.Read(f)
	if !t.proven {
		if !t.reader.Recognised() {
			t.refused = true
			return m
		}
		t.prove()
	}
	t.sawEvent = true
	if m.Suspects != 0 {
		t.noteSuspects(m.Suspects, f)
	}
	if m.KeepAlive {
		t.takeKeepAlives(1)
		return m
	}
	t.endSilenceByFrame(couldStall)
	if m.Retracts {
		t.retractOutput()
	}
	output := t.outputOf(m)
	t.judge(f, m, output)
	t.time(f, m, output)
	if !t.stalls.afterOutput {
		t.stalls.afterOutput, t.stalls.working = t.outputs != 0 && !t.reader.Provisional(), m.Working
	}
	return m
}

// outputOf returns the kinds of output in a frame. Audio that is only a header is none.
func (t *Tracker) outputOf(m *dialect.Meaning) dialect.Output {
	output := m.Output &^ dialect.Audio
	for _, clip := range m.Clips {
		if t.player.Play(&t.stream.Sound, t.now, clip) {
			output |= dialect.Audio
		}
	}
	// OpenRouter sends a summary in the field for reasoning too.
	if output&dialect.Summary != 0 {
		output &^= dialect.Reasoning
	}
	return output
}

// judge counts what is wrong or odd about a frame.
func (t *Tracker) judge(f *framing.Frame, m *dialect.Meaning, output dialect.Output) {
	if m.Fault != "" {
		t.noteMalformed(m.Fault, f)
	}
	if m.Ends && t.outputs|output == 0 {
		t.noteSuspects(dialect.DefectsOf(record.EmptyAnswer), f)
	}
	switch {
	case t.sawDone && m.Done:
		t.countIrregular(record.DuplicateDone)
	case t.sawDone:
		t.countIrregular(record.DataAfterDone)
	}
	t.sawDone = t.sawDone || m.Done
	if f.Oversize {
		t.countIrregular(record.Oversize)
		t.observer.LimitHit(observe.LimitFrameBytes)
	}
	if m.TooDeep {
		t.observer.LimitHit(observe.LimitJSONDepth)
	}
}

func (t *Tracker) time(f *framing.Frame, m *dialect.Meaning, output dialect.Output) {
	s := &t.stream
	frame := observe.Frame{
		Gap: exactGap(s.Frames.Add(t.now)), OutputGap: observe.NoGap,
		Split: f.Offset < t.chunkStart, Coalesced: t.frameChunk == t.chunks,
	}
	t.frameChunk = t.chunks
	if output != 0 {
		frame.OutputGap = exactGap(s.Outputs.Add(t.now))
		s.Bursts.Add(t.now)
	}
	if output != 0 && output&dialect.Audio == 0 {
		s.Texts.Add(t.now)
	}
	if output&(dialect.Answer|dialect.Audio) != 0 && s.Answer.Count == 0 {
		s.Answer.Add(t.now)
	}
	isFirstOfItsKind := output&^t.outputs != 0 || s.Frames.Count == 1
	t.outputs |= output
	t.reportFrame(frame)
	if t.timeline != nil {
		t.timeline.add(t.now.At, output != 0, m.Fault != "")
	}

	switch {
	case !t.identified && t.canIdentify():
		t.identifyStream()
	case t.identified && isFirstOfItsKind:
		t.reportLiveFigures()
	}
}

func exactGap(length time.Duration, exact bool) time.Duration {
	if !exact {
		return observe.NoGap
	}
	return length
}

func (t *Tracker) canIdentify() bool {
	told := t.outputs != 0 || t.reader.Model != ""
	return told && !t.reader.Provisional() || t.stream.Frames.Count >= framesToIdentify
}

func (t *Tracker) identifyStream() {
	t.identify(t.reader.Model, t.reader.Dialect().Name)
	t.reportLiveFigures()
}

// retractOutput forgets the output of leading frames that were taken for a feed's.
func (t *Tracker) retractOutput() {
	s := &t.stream
	s.Outputs, s.Texts, s.Answer, s.Bursts = figure.Series{}, figure.Series{}, figure.Series{}, figure.Bursts{}
	t.outputs, t.stalls.afterOutput = 0, false
	for i := range t.held {
		t.held[i].OutputGap = observe.NoGap
	}
}
