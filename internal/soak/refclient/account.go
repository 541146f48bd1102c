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
	Outcome      string         `json:"outcome,omitempty"`
	Frames       int            `json:"frames"`
	OutputFrames int            `json:"output_frames"`
	Malformed    map[string]int `json:"malformed,omitempty"`
	InputTokens  int            `json:"input_tokens,omitempty"`
	OutputTokens int            `json:"output_tokens,omitempty"`
}

func (a *Account) damage(reason string) {
	if a.Malformed == nil {
		a.Malformed = map[string]int{}
	}
	a.Malformed[reason]++
}

// Tally builds an Account from a stream's events.
type Tally struct {
	account                    Account
	finished, terminal, failed bool
}

// Add counts the meaning of one event.
func (t *Tally) Add(m Meaning) {
	a := &t.account
	if m.Frame {
		a.Frames++
	}
	if m.Output {
		a.OutputFrames++
	}
	if m.Malformed != "" {
		a.damage(m.Malformed)
	}
	a.InputTokens, a.OutputTokens = cmp.Or(m.InputTokens, a.InputTokens), cmp.Or(m.OutputTokens, a.OutputTokens)
	t.finished, t.terminal, t.failed = t.finished || m.Finish, t.terminal || m.Terminal, t.failed || m.Error
}

// Read counts an event as it came off the wire, stray lines included, and returns its meaning.
func (t *Tally) Read(e Event) Meaning {
	if !e.isBareError() {
		for range e.Stray {
			t.account.damage("stray_line")
		}
	}
	m := e.Meaning()
	t.Add(m)
	return m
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
	return a
}
