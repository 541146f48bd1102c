package extproc

import (
	"cmp"
	"crypto/tls"
	"log/slog"
	"math"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry/label"
	"github.com/ssetap/ssetap/metrics"
	"github.com/ssetap/ssetap/sse/record"
)

// Config says what a Server observes and where it reports. The zero Config is valid.
type Config struct {
	// Sink gets measurements as they are taken, or is nil.
	Sink *metrics.Sink
	// OnRecord gets each record, one at a time, on a goroutine of its own, so it cannot hold up a stream. While 4,096
	// records wait for it, further ones are dropped and counted. It must not change a record's maps or slices.
	OnRecord func(record.Record)
	// Log explains each misconfiguration of Envoy once. Nil means slog.Default.
	Log *slog.Logger
	// TLS is nil for plaintext.
	TLS *tls.Config

	// Labels go to the records and the Sink, which must have their names in the same order. Fields go only to the
	// records. They come from ParseLabels and ParseFields.
	Labels, Fields []Label
	// Objectives, from ParseObjectives, are the limits by which requests are judged.
	Objectives record.Objectives
	// SkipHeaders are the request headers, in lower case, that leave a request unobserved.
	SkipHeaders []string
	// StallAfter is the silence that counts as a stall. With 0, none does.
	StallAfter time.Duration
	// IgnoreDefects are left out of the records and the measurements.
	IgnoreDefects []record.Defect
	// NoBuffered leaves a model's answers that do not stream unread.
	NoBuffered bool

	// Past a limit, the streams at fault go on unobserved. A limit of 0 takes its default.

	// MaxStreams is how many requests are observed at once: 20,000 by default.
	MaxStreams int
	// MaxFrameBytes is the largest frame that is read whole: 16 MiB by default.
	MaxFrameBytes int
	// MaxHeldBytes is the memory for unfinished frames and decompression, over all streams: 256 MiB by default.
	MaxHeldBytes int64
	// MaxBodyRate is in bytes a second, over all streams: 32 MiB by default.
	MaxBodyRate int64
	// MaxMemory is for the live heap and the stacks of the whole process. By default there is no such limit.
	MaxMemory int64
}

func (c Config) withDefaults() Config {
	c.Log = cmp.Or(c.Log, slog.Default())
	c.MaxStreams = cmp.Or(c.MaxStreams, 20_000)
	c.MaxFrameBytes = cmp.Or(c.MaxFrameBytes, 16<<20)
	c.MaxHeldBytes = cmp.Or(c.MaxHeldBytes, 256<<20)
	c.MaxBodyRate = cmp.Or(c.MaxBodyRate, 32<<20)
	c.MaxMemory = cmp.Or(c.MaxMemory, math.MaxInt64)
	return c
}

// Label names a value that is taken from a header or from one of Envoy's attributes.
type Label struct {
	Name   string
	source label.Label
}

// ParseLabels reads labels as `ssetap serve --label` does: NAME=request:HEADER, NAME=response:HEADER or
// NAME=attribute:ATTRIBUTE. It refuses any that may hold a credential, or that has the name of one of ssetap's own.
func ParseLabels(specs ...string) ([]Label, error) { return exported(label.Parse(specs)) }

// ParseFields is like ParseLabels, but allows any name, as `ssetap serve --field` does.
func ParseFields(specs ...string) ([]Label, error) { return exported(label.ParseFields(specs)) }

func exported(parsed []label.Label, err error) ([]Label, error) {
	var labels []Label
	for _, source := range parsed {
		labels = append(labels, Label{source.Name, source})
	}
	return labels, err
}

// ParseObjectives reads objectives as `ssetap serve --slo` does, such as "first_output=2s".
func ParseObjectives(specs ...string) (record.Objectives, error) {
	return record.ParseObjectives(specs...)
}
