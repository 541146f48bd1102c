package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/telemetry/label"
	"github.com/ssetap/ssetap/sse/record"
)

// The defaults of a Config's limits.
const (
	DefaultMaxLabelSets = 5000
	DefaultMaxModels    = 100
	DefaultLabelTTL     = time.Hour
)

// Config configures a Sink. The zero Config works.
type Config struct {
	// Log takes warnings. Nil means slog.Default().
	Log *slog.Logger
	// Version goes into ssetap_build_info and the OTLP resource.
	Version string

	// Labels names the operator's labels, in the order in which the extproc.Server has them.
	Labels []string
	// MaxLabelSets limits the label sets of each group of metrics. 0 means DefaultMaxLabelSets.
	MaxLabelSets int
	// MaxLabelValues limits the values of any one label in a group. 0 means half of MaxLabelSets.
	MaxLabelValues int
	// MaxModels limits the values of the labels request_model and model. 0 means DefaultMaxModels.
	MaxModels int
	// LabelTTL is how long an unused label set stays. 0 means DefaultLabelTTL.
	LabelTTL time.Duration
	// GenAIProvider, if set, adds OpenTelemetry's gen_ai metrics, with this as gen_ai.provider.name.
	GenAIProvider string
	// Objectives are those that the extproc.Server was given.
	Objectives record.Objectives

	// Records, if set, gets each record as one line of JSON. It is written to from a goroutine of the Sink.
	Records io.Writer
	// Busy, if set, is told when a scrape or an export begins and ends.
	Busy func() (done func())
}

// withDefaults returns the Config with nothing left unset, or what is wrong with it.
func (c Config) withDefaults() (Config, error) {
	if c.MaxLabelSets < 0 || c.MaxLabelValues < 0 || c.MaxModels < 0 || c.LabelTTL < 0 {
		return c, errors.New("metrics: MaxLabelSets, MaxLabelValues, MaxModels and LabelTTL must not be negative")
	}
	for i, name := range c.Labels {
		if err := label.CheckName(name, c.Labels[:i]); err != nil {
			return c, fmt.Errorf("metrics: the label %q: %w", name, err)
		}
	}
	c.Labels = slices.Clone(c.Labels)
	c.Log = cmp.Or(c.Log, slog.Default())
	c.MaxLabelSets = cmp.Or(c.MaxLabelSets, DefaultMaxLabelSets)
	c.MaxLabelValues = cmp.Or(c.MaxLabelValues, (c.MaxLabelSets+1)/2)
	c.MaxModels = cmp.Or(c.MaxModels, DefaultMaxModels)
	c.LabelTTL = cmp.Or(c.LabelTTL, DefaultLabelTTL)
	c.Version = strings.ToValidUTF8(c.Version, "\uFFFD")
	c.GenAIProvider = strings.ToValidUTF8(c.GenAIProvider, "\uFFFD")
	if c.Busy == nil {
		c.Busy = func() func() { return func() {} }
	}
	return c, nil
}
