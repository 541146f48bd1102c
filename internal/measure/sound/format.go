// Package sound tells how long a stream's sound is, and whether it came in time to be played. It decodes no samples.
package sound

import (
	"bytes"
	"strconv"
)

// Format is the layout of uncompressed samples. The zero Format means that it is unknown.
type Format struct {
	// Rate is the frames in a second, and FrameBytes the size of one: a sample for each channel.
	Rate, FrameBytes uint32
}

// Known reports whether a length of sound can be told from a number of bytes.
func (f Format) Known() bool { return f.Rate > 0 && f.FrameBytes > 0 }

// PCM16 returns the Format of 16-bit samples. With no number of channels, there is one.
func PCM16(rate, channels int64) Format {
	const maxRate, maxChannels = 1 << 20, 64
	if rate <= 0 || rate > maxRate || channels > maxChannels {
		return Format{}
	}
	return Format{Rate: uint32(rate), FrameBytes: 2 * uint32(max(channels, 1))}
}

// FormatOf returns the Format that a media type such as "audio/L16;rate=24000" names (RFC 2586).
func FormatOf(mediaType []byte) Format {
	name, parameters, _ := bytes.Cut(mediaType, []byte(";"))
	_, subtype, _ := bytes.Cut(bytes.TrimSpace(name), []byte("/"))
	if !bytes.EqualFold(subtype, []byte("L16")) && !bytes.EqualFold(subtype, []byte("pcm")) {
		return Format{}
	}
	var rate, channels int64
	for parameter := range bytes.SplitSeq(parameters, []byte(";")) {
		key, value, _ := bytes.Cut(bytes.TrimSpace(parameter), []byte("="))
		// A value that is not a number reads as 0, which is no rate.
		switch string(key) {
		case "rate":
			rate, _ = strconv.ParseInt(string(value), 10, 32)
		case "channels":
			channels, _ = strconv.ParseInt(string(value), 10, 32)
		}
	}
	return PCM16(rate, channels)
}
