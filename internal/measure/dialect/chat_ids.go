package dialect

import "github.com/ssetap/ssetap/sse/record"

// choiceIDs follows the completion ids that one choice has come under. Some servers change the id at will, which harms
// nobody. It shows damage only where two answers are mixed, or a retry was spliced in.
type choiceIDs struct {
	// These are hashes, or 0.
	current, previous, first uint64
	hadOutput                bool
	// hadRole and changed describe the choice's latest frame.
	hadRole, changed bool
}

// checkID takes the id of a valid frame. Ids are never compared across choices, to which SGLang gives one each.
func (c *chatReader) checkID(r *Reader, id uint64) {
	for _, update := range r.choices.updates {
		ids := &c.firstIDs
		if index := update.slot(); index > 0 {
			for len(c.otherIDs) < index {
				c.otherIDs = append(c.otherIDs, choiceIDs{})
			}
			ids = &c.otherIDs[index-1]
		}
		if ids.take(id, update) {
			r.report(record.IDChanged)
		}
	}
}

// take reports whether the choice goes back to an id that it had left, or starts again under a new one.
func (ids *choiceIDs) take(id uint64, update choice) (damaged bool) {
	if ids.current == 0 {
		ids.current, ids.first = id, id
	}
	changed := id != 0 && id != ids.current
	if changed {
		// A role opens an answer, unless the server puts one in every frame.
		opens := update.role && !update.finished && (!ids.hadRole || !update.output && !ids.changed)
		damaged = id == ids.previous || id == ids.first || opens && ids.hadOutput
		ids.previous, ids.current = ids.current, id
	}
	ids.hadOutput, ids.hadRole, ids.changed = ids.hadOutput || update.output, update.role, changed
	return damaged
}
