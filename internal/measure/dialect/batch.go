package dialect

// batch follows a stream of several answers, each of which has running counts and an end of its own.
type batch struct {
	// usages has each member's latest counts. It stays empty while there is only the first.
	usages []usage
}

// take follows a valid frame's one member. It makes the frame's usage that of the whole batch, and the frame terminal
// if every member that has begun has finished.
func (b *batch) take(r *Reader, member choice) {
	r.choices.add(member)
	r.choices.commit()
	// A member may finish before another begins.
	r.Terminal, r.event.terminal = false, r.choices.allFinished()

	index := member.slot()
	if len(b.usages) == 0 {
		if index == 0 {
			return
		}
		b.usages = append(b.usages, r.usage)
	}
	for len(b.usages) <= index {
		b.usages = append(b.usages, usage{})
	}
	b.usages[index].update(&r.event.usage)
	r.event.usage = usage{}
	for i := range b.usages {
		r.event.usage.add(&b.usages[i])
	}
}
