package dialect

// maxChoices is how many choices are told apart. Higher indexes count as the last.
const maxChoices = 1024

type choiceState uint8

const (
	unseen choiceState = iota
	running
	finished
)

// choice is what one frame says about one of the answers in a stream.
type choice struct {
	index    int64
	output   bool
	finished bool
}

// choices follows the answers of a chat or Gemini stream, which is complete once all have finished.
type choices struct {
	states         []choiceState
	seen, finished int
	news           []choice // Of the current frame.
}

// addChoice notes a choice of the current frame, and its finish reason if it has one.
func (r *Reader) addChoice(c choice, finish []byte) {
	if len(finish) > 0 {
		c.finished, r.said.finish = true, finish
	}
	r.frame.Output = r.frame.Output || c.output
	if len(r.choices.news) < maxChoices {
		r.choices.news = append(r.choices.news, c)
	}
}

func (c *choices) commit() {
	for _, news := range c.news {
		index := int(min(max(news.index, 0), maxChoices-1))
		for len(c.states) <= index {
			c.states = append(c.states, unseen)
		}
		state := &c.states[index]
		if *state == unseen {
			*state = running
			c.seen++
		}
		switch {
		case news.finished && *state == running:
			*state = finished
			c.finished++
		case !news.finished && news.output && *state == finished:
			// vLLM-Omni finishes the text, then goes on with audio.
			*state = running
			c.finished--
		}
	}
}

func (c *choices) allFinished() bool { return c.seen > 0 && c.finished == c.seen }
