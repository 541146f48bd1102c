package framing

const (
	// headBytes is how much of an oversize frame is kept.
	headBytes = 4 << 10
	// keepBytes is the largest buffer that is kept for the next frame.
	keepBytes = 512 << 10
)

// buffer collects a frame that spans chunks. It grows only with the bytes that have come, and of a frame that passes
// the limit it keeps the beginning.
type buffer struct {
	limit    int
	bytes    []byte
	oversize bool
}

func (b *buffer) add(piece []byte) {
	switch {
	case b.oversize:
	case len(piece) > b.limit-len(b.bytes):
		head := make([]byte, min(b.limit, headBytes))
		copy(head[copy(head, b.bytes):], piece)
		b.bytes, b.oversize = head, true
	default:
		b.bytes = append(b.bytes, piece...)
	}
}

// finish takes a frame's last piece, and returns the frame. It is valid until the next call, and one that is all in
// that piece is not copied.
func (b *buffer) finish(piece []byte) (data []byte, oversize bool) {
	if len(b.bytes) == 0 && len(piece) <= b.limit {
		return piece, false
	}
	b.add(piece)
	data, oversize = b.bytes, b.oversize
	b.bytes, b.oversize = emptied(b.bytes), false
	return data, oversize
}

// emptied returns a buffer for reuse, unless it is too large to keep.
func emptied(used []byte) []byte {
	if cap(used) > keepBytes {
		return nil
	}
	return used[:0]
}
