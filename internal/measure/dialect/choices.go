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
	index int64
	// role reports that the frame names the speaker, as the first frame of an answer does.
	role, output, finished bool
}

// slot returns the choice's index within maxChoices.
func (c choice) slot() int { return int(min(max(c.index, 0), maxChoices-1)) }

// choices follows the answers of a stream that is complete once all have finished.
type choices struct {
	states         []choiceState
	seen, finished int
	// updates are those of the current frame.
	updates []choice
}

// readChoice walks one choice of the current frame with read, which returns all of it but whether it has output.
func (r *Reader) readChoice(read func() choice) {
	others := r.event.Output
	r.event.Output = 0
	update := read()
	update.output = r.event.Output != 0
	r.choices.add(update)
	r.event.Output |= others
}

func (c *choices) add(update choice) {
	if len(c.updates) < maxChoices {
		c.updates = append(c.updates, update)
	}
}

func (c *choices) commit() {
	for _, update := range c.updates {
		index := update.slot()
		for len(c.states) <= index {
			c.states = append(c.states, unseen)
		}
		state := &c.states[index]
		if *state == unseen {
			*state = running
			c.seen++
		}
		switch {
		case update.finished && *state == running:
			*state = finished
			c.finished++
		case !update.finished && update.output && *state == finished:
			// vLLM-Omni finishes the text, then goes on with audio.
			*state = running
			c.finished--
		}
	}
	c.updates = c.updates[:0]
}

func (c *choices) allFinished() bool { return c.seen > 0 && c.finished == c.seen }
