package series

import (
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// wire appends the fields of a protobuf message.
type wire struct{ bytes []byte }

func (w *wire) tag(field protowire.Number, kind protowire.Type) []byte {
	// Doubling makes far less garbage than append's own growth does for a family of megabytes.
	if cap(w.bytes)-len(w.bytes) < 1<<10 {
		w.bytes = slices.Grow(w.bytes, len(w.bytes)+4<<10)
	}
	return protowire.AppendTag(w.bytes, field, kind)
}

func (w *wire) unsigned(field protowire.Number, value uint64) {
	w.bytes = protowire.AppendVarint(w.tag(field, protowire.VarintType), value)
}

func (w *wire) signed(field protowire.Number, value int64) {
	w.unsigned(field, protowire.EncodeZigZag(value))
}

func (w *wire) double(field protowire.Number, value float64) {
	w.bytes = protowire.AppendFixed64(w.tag(field, protowire.Fixed64Type), math.Float64bits(value))
}

func (w *wire) text(field protowire.Number, value string) {
	w.bytes = protowire.AppendString(w.tag(field, protowire.BytesType), value)
}

// message appends a nested message, whose fields content appends.
func (w *wire) message(field protowire.Number, content func()) {
	// The length comes first. Most take one byte, and a longer one moves the content up.
	w.bytes = append(w.tag(field, protowire.BytesType), 0)
	start := len(w.bytes)
	content()
	var room [10]byte
	length := protowire.AppendVarint(room[:0], uint64(len(w.bytes)-start))
	w.bytes[start-1] = length[0]
	if len(length) > 1 {
		w.bytes = slices.Insert(w.bytes, start, length[1:]...)
	}
}
