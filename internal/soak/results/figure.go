package results

import (
	"fmt"
	"strconv"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
)

// Where a figure comes from.
const (
	FromRecords = "records"   // The tap's records: exact.
	FromBuckets = "histogram" // The tap's histograms: the mean is exact, and percentiles are interpolated.
	FromClient  = "client"
)

// The names of the figures that have rules of their own.
const (
	LongestGap = "inter_frame_max"
	PerToken   = "time_per_output_token"
)

// Kind describes one of the figures.
type Kind struct {
	Name    string
	Title   string
	Metric  string // The tap's histogram.
	Ratio   bool   // Otherwise it is in seconds.
	TapOnly bool   // The client does not measure it.
	Sampler string // For a figure with many samples a stream, the figure that has one for each such stream.
}

// Kinds lists the figures in the order in which they are shown.
func Kinds() []Kind {
	return []Kind{
		{Name: "first_frame", Title: "First frame", Metric: "ssetap_first_frame_seconds"},
		{Name: "first_output", Title: "First output (TTFT)", Metric: "ssetap_first_output_seconds"},
		{Name: "inter_frame", Title: "Gap between frames", Metric: "ssetap_inter_frame_seconds", Sampler: LongestGap},
		{
			Name: "inter_output", Title: "Gap between outputs (ITL)", Metric: "ssetap_inter_output_seconds",
			Sampler: LongestGap,
		},
		{Name: LongestGap, Title: "Longest gap of a stream", Metric: "ssetap_inter_frame_max_seconds"},
		{Name: PerToken, Title: "Time per output token (TPOT)", Metric: "ssetap_time_per_output_token_seconds"},
		{Name: "duration", Title: "End to end", Metric: "ssetap_stream_duration_seconds"},
		{Name: "first_audio", Title: "First audio", Metric: "ssetap_first_audio_seconds"},
		{Name: "audio_duration", Title: "Audio duration", Metric: "ssetap_audio_duration_seconds", TapOnly: true},
		{
			Name: "audio_rtf", Title: "Audio real-time factor", Metric: "ssetap_audio_real_time_factor",
			Ratio: true, TapOnly: true,
		},
		{Name: "audio_underrun", Title: "Audio underrun", Metric: "ssetap_audio_underrun_seconds", TapOnly: true},
	}
}

// KindOf returns the Kind with this name, or the zero Kind.
func KindOf(name string) Kind {
	for _, kind := range Kinds() {
		if kind.Name == name {
			return kind
		}
	}
	return Kind{}
}

// ErrorKinds lists the keys of Reconciliation.TapError.
func ErrorKinds() []Kind {
	return []Kind{
		{Name: "first_frame", Title: "First frame"},
		{Name: "mean_gap", Title: "Mean gap"},
		{Name: "max_gap", Title: "Longest gap"},
	}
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
	Source string   `json:"source"`
	Count  int      `json:"count"`
	Mean   float64  `json:"mean"`
	P50    float64  `json:"p50"`
	P90    float64  `json:"p90"`
	P95    *float64 `json:"p95,omitempty"` // Not all stored results have this and Max.
	P99    float64  `json:"p99"`
	Max    *float64 `json:"max,omitempty"`
	// Percentiles has pairs of percentile and value, to draw from. Only pooled figures have it.
	Percentiles [][2]float64 `json:"percentiles,omitempty"`
}

// curveShares are the points of a Figure's Percentiles.
var curveShares = []float64{
	.01, .05, .1, .2, .3, .4, .5, .6, .7, .8, .85, .9, .93, .95, .97, .98, .99, .993, .995, .997, .998, .999,
}

// NewFigure describes a distribution that is not empty.
func NewFigure(d *summary.Distribution, source string, curve bool) Figure {
	at := func(share float64) float64 { return trim(d.Quantile(share)) }
	f := Figure{
		Source: source, Count: d.Count(), Mean: trim(d.Mean()),
		P50: at(0.5), P90: at(0.9), P95: new(at(0.95)), P99: at(0.99), Max: new(at(1)),
	}
	if curve {
		for _, share := range curveShares {
			f.Percentiles = append(f.Percentiles, [2]float64{trim(100 * share), at(share)})
		}
	}
	return f
}

// Statistics names what Value can return.
func Statistics() []string { return []string{"mean", "p50", "p90", "p95", "p99", "max"} }

// Value returns one of the Statistics, and false if the figure does not have it.
func (f Figure) Value(statistic string) (float64, bool) {
	value := map[string]*float64{
		"mean": &f.Mean, "p50": &f.P50, "p90": &f.P90, "p95": f.P95, "p99": &f.P99, "max": f.Max,
	}[statistic]
	if value == nil || f.Count == 0 {
		return 0, false
	}
	return *value, true
}

// Cell prints one of a figure's Statistics, or Absent.
func (k Kind) Cell(f Figure, statistic string) string {
	value, measured := f.Value(statistic)
	if !measured {
		return summary.Absent
	}
	return k.Format(value)
}

// trim keeps six digits.
func trim(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 6, 64), 64)
	return value
}
