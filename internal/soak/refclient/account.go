package refclient

import "cmp"

// How a request can end, by the names that ssetap uses. The last three are its skip reasons.
const (
	Complete   = "complete"
	Error      = "error"
	Truncated  = "truncated"
	Aborted    = "aborted"
	HTTPError  = "http_error"
	NotStream  = "not_stream"
	NoResponse = "no_response"
)

// Account is one party's story of a request. Its JSON names are those of ssetap's records.
type Account struct {
	Outcome         string         `json:"outcome,omitempty"`
	Frames          int            `json:"frames"`
	OutputFrames    int            `json:"output_frames"`
	Malformed       map[string]int `json:"malformed,omitempty"`
	Defects         map[string]int `json:"defects,omitempty"`
	InputTokens     int            `json:"input_tokens,omitempty"`
	OutputTokens    int            `json:"output_tokens,omitempty"`
	ReasoningTokens int            `json:"reasoning_tokens,omitempty"`

	// AudioBytes is the length of raw sound, less its header. ssetap's records give a duration instead.
	AudioBytes int `json:"audio_bytes,omitempty"`
}

// Tally builds an Account from a stream's events. Its zero value is ready for use, and it must not be
// copied afterwards.
type Tally struct {
	account                    Account
	judge                      judge
	finished, terminal, failed bool
}

// Add counts the meaning of one event. It looks for defects only in meanings that came from Event.Meaning.
func (t *Tally) Add(m Meaning) { t.count(t.judge.follow(m)) }

// Read counts an event as it came off the wire, stray lines included, and returns its meaning.
func (t *Tally) Read(e Event) Meaning {
	if !e.isBareError() {
		for range e.Stray {
			t.Add(Meaning{Malformed: "stray_line"})
		}
	}
	m := t.judge.follow(e.Meaning())
	t.count(m)
	return m
}

func (t *Tally) count(m Meaning) {
	a := &t.account
	if m.Frame {
		a.Frames++
	}
	if m.Output {
		a.OutputFrames++
	}
	if m.Malformed != "" {
		if a.Malformed == nil {
			a.Malformed = map[string]int{}
		}
		a.Malformed[m.Malformed]++
	}
	a.InputTokens = cmp.Or(m.InputTokens, a.InputTokens)
	a.OutputTokens = cmp.Or(m.OutputTokens, a.OutputTokens)
	a.ReasoningTokens = cmp.Or(m.ReasoningTokens, a.ReasoningTokens)
	a.AudioBytes += m.AudioBytes
	t.finished = t.finished || m.Finish
	t.terminal = t.terminal || m.Terminal
	t.failed = t.failed || m.Error
}

// End returns the account of a body that ended cleanly, or did not.
func (t *Tally) End(clean bool) Account {
	a := t.account
	switch {
	case t.failed:
		a.Outcome = Error
	case t.terminal, t.finished && clean:
		a.Outcome = Complete
	case clean:
		a.Outcome = Truncated
	default:
		a.Outcome = Aborted
	}
	a.Defects = t.judge.defects(a.Outcome == Complete)
	return a
}
