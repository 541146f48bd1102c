package sse

const (
	// headBytes is how much of an oversize value is kept.
	headBytes = 4 << 10
	// keepBytes is the largest buffer that is kept for the next value.
	keepBytes = 512 << 10
)

// value collects bytes up to a limit. While they are one piece of the caller's slice it only points
// at them, so an event that lies within one Write is never copied.
type value struct {
	bytes    []byte // Either part of the caller's slice, or a prefix of own.
	own      []byte
	borrowed bool
	oversize bool
}

// borrow is add for a piece that stays valid until keep is called.
func (v *value) borrow(piece []byte, limit int) {
	if len(v.bytes) == 0 && len(piece) <= limit && !v.oversize {
		v.bytes, v.borrowed = piece, true
		return
	}
	v.add(piece, limit)
}

func (v *value) add(piece []byte, limit int) {
	if v.oversize {
		return
	}
	if len(piece) > limit-len(v.bytes) {
		head := min(limit, headBytes)
		v.oversize = true
		v.bytes = v.bytes[:min(len(v.bytes), head)]
		piece = piece[:head-len(v.bytes)]
		if cap(v.own) > keepBytes {
			v.own, v.borrowed = nil, true
		}
	}
	if size := len(v.bytes) + len(piece); size > cap(v.own) {
		v.own, v.borrowed = make([]byte, 0, min(limit, max(size, 2*cap(v.own)))), true
	}
	if v.borrowed {
		v.bytes, v.borrowed = append(v.own[:0], v.bytes...), false
	}
	v.bytes = v.own[:len(v.bytes)]
	v.bytes = append(v.bytes, piece...)
}

// keep copies what is borrowed.
func (v *value) keep(limit int) {
	if v.borrowed {
		v.add(nil, limit)
	}
}

func (v *value) reset() {
	v.bytes, v.borrowed, v.oversize = nil, false, false
	if cap(v.own) > keepBytes {
		v.own = nil
	}
}
