package refclient

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

const (
	maxSoundRead    = 32 << 10
	riffHeaderBytes = 12 // "RIFF", a length and "WAVE".
	chunkHeadBytes  = 8  // A RIFF chunk's name and length.
)

// nextSound returns the sound that has arrived. A WAV header comes first, as an event with no data.
func (r *Reader) nextSound() (Event, error) {
	if !r.started {
		r.started = true
		opening, err := r.source.Peek(len("RIFF"))
		if err != nil && !errors.Is(err, io.EOF) {
			return Event{}, err
		}
		if string(opening) == "RIFF" {
			return r.wavHeader()
		}
	}
	sound := make([]byte, maxSoundRead)
	n, err := r.source.Read(sound)
	if n == 0 {
		return Event{}, err
	}
	return Event{Raw: sound[:n], Data: [][]byte{sound[:n]}}, nil
}

// wavHeader reads RIFF chunks up to the start of the samples.
func (r *Reader) wavHeader() (Event, error) {
	var header bytes.Buffer
	for skip := int64(riffHeaderBytes); int64(header.Len())+skip <= MaxEventBytes; {
		if _, err := io.CopyN(&header, r.source, skip+chunkHeadBytes); err != nil {
			return Event{}, err
		}
		head := header.Bytes()[header.Len()-chunkHeadBytes:]
		if string(head[:4]) == "data" {
			return Event{Raw: header.Bytes()}, nil
		}
		skip = int64(binary.LittleEndian.Uint32(head[4:]))
		skip += skip % 2 // RIFF pads a chunk to an even length.
	}
	return Event{}, ErrTooLarge
}

// soundMeaning marks all sound as a possible finish, since raw audio has no terminal event.
func soundMeaning(sound []byte) Meaning {
	if len(sound) == 0 {
		return Meaning{}
	}
	return Meaning{Frame: true, Output: true, Audio: true, Finish: true, AudioBytes: len(sound)}
}
