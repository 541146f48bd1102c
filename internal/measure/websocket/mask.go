package websocket

import (
	"encoding/binary"
	"math/bits"
)

// mask is a frame's masking key, turned so that its lowest byte belongs to the next byte of the payload. The zero mask
// changes nothing.
type mask uint32

func maskAt(key [4]byte, offset uint64) mask {
	return mask(binary.LittleEndian.Uint32(key[:])).after(int(offset % 4))
}

// after returns the mask for what follows the next n bytes.
func (m mask) after(n int) mask { return mask(bits.RotateLeft32(uint32(m), -8*(n%4))) }

// apply masks or unmasks data in place.
func (m mask) apply(data []byte) {
	if m == 0 {
		return
	}
	twice := uint64(m)<<32 | uint64(m)
	for ; len(data) >= 8; data = data[8:] {
		binary.LittleEndian.PutUint64(data, binary.LittleEndian.Uint64(data)^twice)
	}
	for i := range data {
		data[i] ^= byte(twice >> (8 * i))
	}
}

// appendUnmasked leaves piece as it is.
func (m mask) appendUnmasked(buffer, piece []byte) []byte {
	start := len(buffer)
	buffer = append(buffer, piece...)
	m.apply(buffer[start:])
	return buffer
}
