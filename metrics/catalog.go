package metrics

import (
	"strings"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry/series"
	"github.com/ssetap/ssetap/sse/record"
)

var (
	latencyBuckets = series.NewBuckets(.001, .0025, .005, .01, .02, .03, .05, .075, .1, .15, .25, .5, .75,
		1, 1.5, 2.5, 5, 10, 20, 30, 60, 120, 300, 600)
	ratioBuckets = series.NewBuckets(.05, .1, .2, .3, .4, .5, .6, .7, .8, .9, 1, 1.25, 1.5, 2, 3, 5, 10)
)

// table declares ssetap's own metrics, whose names it takes without the prefix "ssetap_".
//
// Each series that starts at 0 is a line of /metrics for every label set, and each histogram is 27. So only the
// counters of failures start at 0, where an alert must see the first increase, and no histogram does.
type table struct{ *series.Table }

// breakdown is a metric's own labels, and those of their values that start at 0.
type breakdown struct{ labels, atZero []string }

var (
	// single is one series that starts at 0, and singleOnceUsed one that appears with its first use.
	single         = breakdown{atZero: []string{""}}
	singleOnceUsed = breakdown{}
)

// by returns a breakdown by one label, of whose values these start at 0.
func by[T ~string](label string, atZero []T) breakdown {
	b := breakdown{labels: []string{label}}
	for _, value := range atZero {
		b.atZero = append(b.atZero, string(value))
	}
	return b
}

// onceUsedBy returns a breakdown by one label, of whose values none starts at 0.
func onceUsedBy(label string) breakdown { return breakdown{labels: []string{label}} }

func (t table) declare(name string, b breakdown, spec series.Spec) *series.Family {
	spec.Name = "ssetap_" + name
	spec.OTLPName = "ssetap." + strings.TrimSuffix(strings.TrimSuffix(name, "_total"), "_seconds")
	spec.Labels, spec.AtZero = b.labels, b.atZero
	return t.Declare(spec)
}

func (t table) counter(name, unit string, b breakdown, help string) *series.Family {
	return t.declare(name, b, series.Spec{Kind: series.KindCounter, Unit: unit, Help: help})
}

func (t table) gauge(name, unit string, b breakdown, help string) *series.Family {
	return t.declare(name, b, series.Spec{Kind: series.KindGauge, Unit: unit, Help: help})
}

func (t table) latency(name, help string, labels ...string) *series.Family {
	spec := series.Spec{Kind: series.KindHistogram, Unit: "s", Help: help, Buckets: latencyBuckets}
	return t.declare(name, breakdown{labels: labels}, spec)
}

func (t table) figure(f *figure.Figure) *series.Family {
	spec := series.Spec{Kind: series.KindHistogram, Unit: "s", Help: f.Help, Buckets: latencyBuckets}
	if f.Ratio {
		spec.Unit, spec.Buckets = "1", ratioBuckets
	}
	if f.ByOutcome {
		return t.declare(f.Metric, onceUsedBy("outcome"), spec)
	}
	return t.declare(f.Metric, singleOnceUsed, spec)
}

// tally counts one ended request in one label set.
type tally struct {
	set    *series.Set
	record *record.Record
	origin *series.Origin // For exemplars, or nil.
}

// add adds to the counter that has these values of its own labels.
func (t tally) add(counter *series.Family, own string, amount int64) {
	counter.Number(t.set, own).Add(float64(amount))
}

// addIf adds 1 to a counter with no labels of its own, if the condition holds.
func (t tally) addIf(condition bool, counter *series.Family) {
	if condition {
		t.add(counter, "", 1)
	}
}

// addKnown adds a count that the upstream may not have reported.
func (t tally) addKnown(counter *series.Family, own string, amount *int64) {
	if amount != nil {
		t.add(counter, own, *amount)
	}
}

func (t tally) observe(histogram *series.Family, own string, sample float64) {
	histogram.Histogram(t.set, own).Observe(sample, t.origin)
}

// observeFigure takes a figure from the record, unless it is absent or a pause of the tap distorted it.
func (t tally) observeFigure(histogram *series.Family, own string, f *figure.Figure) {
	if sample, isSound := f.Sample(t.record); isSound {
		t.observe(histogram, own, sample)
	}
}
