package extproc

import (
	"testing"

	"github.com/ssetap/ssetap/sse/record"
)

func TestJudgeClose(t *testing.T) {
	var (
		left       = &logEntry{status: 200, cause: record.ClientLeft}
		leftEarly  = &logEntry{cause: record.ClientLeft}
		clean      = &logEntry{status: 200}
		badGateway = &logEntry{status: 502, cause: record.OtherCause}
		cached     = &logEntry{status: 200, cause: record.OtherCause}
	)
	for _, c := range []struct {
		name              string
		facts             closing
		observing, inline verdict
	}{
		{"nothing known", closing{responded: true}, streamAborted, streamAborted},
		{"a logged abort", closing{responded: true, entry: left}, streamAborted, streamAborted},
		{"an abort while stopping", closing{responded: true, stopping: true}, streamAborted, streamAborted},
		{"the tap's exit", closing{responded: true, lost: true, stopping: true}, tapStopped, tapStopped},
		{"a lost connection", closing{responded: true, lost: true, entry: left}, tapCutOff, tapCutOff},
		{"a pause", closing{responded: true, paused: true, behind: true}, tapCutOff, tapCutOff},
		{"a pause and a logged abort", closing{responded: true, paused: true, entry: left}, streamAborted, tapCutOff},
		{"a backlog", closing{responded: true, behind: true}, tapBehind, tapBehind},
		{"a backlog and a logged abort", closing{responded: true, behind: true, entry: left}, tapBehind, streamAborted},
		{"a clean end that never came", closing{responded: true, entry: clean}, tapCutOff, tapCutOff},

		{"no response", closing{}, neverAnswered, neverAnswered},
		{"no response, after a pause", closing{paused: true}, tapCutOff, tapCutOff},
		{"a client that gave up", closing{entry: leftEarly}, neverAnswered, neverAnswered},
		{"a later filter's error", closing{entry: badGateway}, errorUnseen, errorUnseen},
		{"a later filter's answer", closing{entry: cached}, responseUnseen, responseUnseen},
		{"skipped response headers", closing{entry: clean}, responseUnseen, responseUnseen},
	} {
		inline := judgeClose(c.facts)
		c.facts.observing = true
		if observing := judgeClose(c.facts); observing != c.observing || inline != c.inline {
			t.Errorf("%s: the verdicts are %d observing and %d inline, want %d and %d", c.name, observing, inline, c.observing, c.inline)
		}
	}
}
