package results

import (
	"fmt"
	"strconv"

	"github.com/ssetap/ssetap/internal/histogram"
	"github.com/ssetap/ssetap/internal/units"
)

// Where a figure comes from.
const (
	FromRecords = "records"   // The tap's records: exact.
	FromBuckets = "histogram" // The tap's histograms: the mean is exact, and percentiles are interpolated.
	FromClient  = "client"
)

// Kind describes one of the figures.
type Kind struct {
	Name   string
	Title  string
	Metric string // The tap's histogram.
	Ratio  bool   // Otherwise it is in seconds.
}

// Kinds lists the figures in the order in which they are shown.
func Kinds() []Kind {
	return []Kind{
		{"first_frame", "First frame", "ssetap_first_frame_seconds", false},
		{"first_output", "First output (TTFT)", "ssetap_first_output_seconds", false},
		{"inter_frame", "Gap between frames", "ssetap_inter_frame_seconds", false},
		{"inter_output", "Gap between outputs (ITL)", "ssetap_inter_output_seconds", false},
		{"time_per_output_token", "Time per output token (TPOT)", "ssetap_time_per_output_token_seconds", false},
		{"duration", "End to end", "ssetap_stream_duration_seconds", false},
		{"first_audio", "First audio", "ssetap_first_audio_seconds", false},
		{"audio_duration", "Audio duration", "ssetap_audio_duration_seconds", false},
		{"audio_rtf", "Audio real-time factor", "ssetap_audio_real_time_factor", true},
		{"audio_underrun", "Audio underrun", "ssetap_audio_underrun_seconds", false},
	}
}

// ErrorKinds lists the keys of Reconciliation.TapError.
func ErrorKinds() []Kind {
	return []Kind{{Name: "first_frame", Title: "First frame"}, {Name: "mean_gap", Title: "Mean gap"}, {Name: "max_gap", Title: "Longest gap"}}
}

// Format prints a value of this kind.
func (k Kind) Format(value float64) string {
	if k.Ratio {
		return fmt.Sprintf("%.3f", value)
	}
	return units.Seconds(value)
}

// Figure is a distribution.
type Figure struct {
	Source string  `json:"source"`
	Count  int     `json:"count"`
	Mean   float64 `json:"mean"`
	P50    float64 `json:"p50"`
	P90    float64 `json:"p90"`
	P99    float64 `json:"p99"`
	// Percentiles has pairs of percentile and value, to draw from. Only pooled figures have it.
	Percentiles [][2]float64 `json:"percentiles,omitempty"`
}

// NewFigure describes a histogram that is not empty.
func NewFigure(h *histogram.Histogram, source string, curve bool) Figure {
	q := h.Quantiles(0.5, 0.9, 0.99)
	f := Figure{Source: source, Count: h.Count(), Mean: trim(h.Mean()), P50: trim(q[0]), P90: trim(q[1]), P99: trim(q[2])}
	if curve {
		shares := []float64{.01, .05, .1, .2, .3, .4, .5, .6, .7, .8, .85, .9, .93, .95, .97, .98, .99, .993, .995, .997, .998, .999}
		for i, value := range h.Quantiles(shares...) {
			f.Percentiles = append(f.Percentiles, [2]float64{trim(100 * shares[i]), trim(value)})
		}
	}
	return f
}

// Statistics names the values that Values returns.
func Statistics() []string { return []string{"mean", "p50", "p90", "p99"} }

// Values returns the mean, the median, and the 90th and 99th percentiles.
func (f Figure) Values() []float64 { return []float64{f.Mean, f.P50, f.P90, f.P99} }

// trim keeps six digits.
func trim(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64)
	return value
}
