package metrics

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const prefix = "ssetap_"

var (
	latencyBounds = []float64{.001, .0025, .005, .01, .02, .03, .05, .075, .1, .15, .25, .5, .75, 1, 1.5, 2.5, 5, 10, 20, 30, 60, 120, 300, 600}
	ratioBounds   = []float64{.05, .1, .2, .3, .4, .5, .6, .7, .8, .9, 1, 1.25, 1.5, 2, 3, 5, 10}
)

// zeroThreshold is about 61 µs. Shorter gaps are frames that came together, and would use up the buckets.
const zeroThreshold = 1.0 / (1 << 14)

// catalog holds the metrics that go out over both Prometheus and OTLP.
type catalog struct {
	registry *prometheus.Registry
	otlp     map[string]otlpName // By Prometheus name.
}

type otlpName struct{ name, unit string }

// scope is the metrics that share one list of labels.
type scope struct {
	*catalog
	labels []string
	vecs   []*prometheus.MetricVec
}

func (c *catalog) scope(labels ...string) *scope { return &scope{catalog: c, labels: labels} }

func (s *scope) add(name, unit string, vec *prometheus.MetricVec) {
	s.registry.MustRegister(vec)
	s.vecs = append(s.vecs, vec)
	short := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, prefix), "_total"), "_seconds")
	s.otlp[name] = otlpName{"ssetap." + short, unit}
}

func (s *scope) counter(name, unit, help string, labels ...string) *prometheus.CounterVec {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, slices.Concat(s.labels, labels))
	s.add(prefix+name, unit, vec.MetricVec)
	return vec
}

func (s *scope) gauge(name, unit, help string, labels ...string) *prometheus.GaugeVec {
	vec := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, slices.Concat(s.labels, labels))
	s.add(prefix+name, unit, vec.MetricVec)
	return vec
}

func (s *scope) latency(name, help string, labels ...string) *prometheus.HistogramVec {
	return s.histogram(name, "s", help, latencyBounds, labels...)
}

// histogram returns one that is both classic and native.
func (s *scope) histogram(name, unit, help string, bounds []float64, labels ...string) *prometheus.HistogramVec {
	vec := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + name, Help: help, Buckets: bounds,
		// With no reset duration, a full histogram gets coarser and keeps its counts.
		NativeHistogramBucketFactor: 1.1, NativeHistogramMaxBucketNumber: 160, NativeHistogramZeroThreshold: zeroThreshold,
		NativeHistogramExemplarTTL: 5 * time.Minute,
	}, slices.Concat(s.labels, labels))
	s.add(prefix+name, unit, vec.MetricVec)
	return vec
}

// forget deletes every series of one label set.
func (s *scope) forget(values []string) {
	match := make(prometheus.Labels, len(values))
	for i, value := range values {
		match[s.labels[i]] = value
	}
	for _, vec := range s.vecs {
		vec.DeletePartialMatch(match)
	}
}

// with returns values and one more, leaving values as they are.
func with[T ~string](values []string, last T) []string {
	return append(slices.Clip(values), string(last))
}

// startAtZero creates a counter for each value of its last label, so that rate() sees the first increase.
func startAtZero[T ~string](vec *prometheus.CounterVec, values []string, last []T) {
	for _, value := range last {
		vec.WithLabelValues(with(values, value)...)
	}
}
