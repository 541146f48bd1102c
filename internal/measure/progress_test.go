package measure

import "testing"

func TestProgressTellsWhatIsDue(t *testing.T) {
	tr := start(t, chat)
	for _, step := range []struct {
		frame                  string
		afterOutput, unhurried bool
	}{{role, false, false}, {word, true, false}, {finish + done, true, true}} {
		got := tr.at(ms, step.frame).Progress()
		if got.AfterOutput != step.afterOutput || got.Unhurried != step.unhurried {
			t.Errorf("after %q: %+v", step.frame, got)
		}
	}
}
