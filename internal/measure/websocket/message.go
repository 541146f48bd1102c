package websocket

// HeadBytes is how much of a message its Handler sees before it decides about the rest.
const HeadBytes = 128

// KeptBytes is the largest buffer that outlasts its message. It has room for 100 ms of compressed sound.
const KeptBytes = 16 << 10

// Message is one message, unmasked and inflated.
type Message struct {
	// Data lacks most of each long base64 string of sound, which Skipped tells the length of. It is still JSON if the
	// message was.
	Data []byte
	// Size is the length of the whole message, and WireBytes that of its frames' payloads.
	Size, WireBytes int64
	Binary          bool
	// HeadOnly reports that Data is only the first HeadBytes, since the Handler needed no more.
	HeadOnly bool
	// Split reports that the message began in an earlier chunk.
	Split bool

	gaps []gap
}

// builder puts a message together from the pieces of its payload.
type builder struct {
	Message
	handler Handler
	// decided reports that the Handler has been asked about the head.
	decided bool
	// inSound reports that the last of the gaps is still growing.
	inSound bool
}

// add takes the next piece. It looks at what it has kept after every HeadBytes of that, so that its decisions do not
// depend on where the pieces are cut.
func (b *builder) add(piece []byte, m mask) error {
	b.Size += int64(len(piece))
	for len(piece) > 0 {
		if !b.decided && len(b.Data) == HeadBytes {
			b.decided = true
			b.HeadOnly = !b.handler.NeedsRest(b.Data, b.Binary)
		}
		if b.HeadOnly {
			return nil
		}
		var n int
		if b.inSound {
			n = b.skipSound(piece, m)
		} else {
			n = b.keep(piece, m)
		}
		if len(b.Data) > MaxMessageBytes {
			return ErrTooLarge
		}
		piece, m = piece[n:], m.after(n)
	}
	return nil
}

// keep takes bytes up to the next multiple of HeadBytes, and returns how many it took.
func (b *builder) keep(piece []byte, m mask) int {
	room := HeadBytes - len(b.Data)%HeadBytes
	n := min(room, len(piece))
	b.Data = m.appendUnmasked(b.Data, piece[:n])
	if n == room && len(b.gaps) < maxGaps && endsInSound(b.Data) {
		b.inSound = true
		b.gaps = append(b.gaps, gap{at: len(b.Data)})
	}
	return n
}

// deliver hands the message on, and makes ready for the next.
func (b *builder) deliver() error {
	if !b.HeadOnly && !b.handler.Spend(len(b.Data)) {
		return ErrOverBudget
	}
	err := b.handler.Message(&b.Message)
	b.Message = Message{Data: emptied(b.Data), gaps: b.gaps[:0]}
	b.decided, b.inSound = false, false
	return err
}

// emptied returns a buffer for reuse, unless it is large.
func emptied(buffer []byte) []byte {
	if cap(buffer) > KeptBytes {
		return nil
	}
	return buffer[:0]
}
