package series

import (
	"encoding/hex"
	"iter"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// batchBytes is about how large one OTLP request gets. A collector's gRPC receiver refuses more than 4 MiB by default,
// and the exporter needs many times the request's size in memory.
const batchBytes = 2 << 20

// The most that the parts of a data point take on the wire, beside the text of its attributes.
const pointBytes, attributeBytes, bucketBytes, exemplarBytes = 64, 12, 16, 256

// Preferences are how a collector wants its metrics.
type Preferences struct {
	// Counters and Histograms are the temporality of each.
	Counters, Histograms metricdata.Temporality
	// Exponential asks for exponential histograms, in place of those with explicit bounds.
	Exponential bool
	Exemplars   bool
}

// Producer gives a Store's series to one exporter of OpenTelemetry's SDK. It is not safe for concurrent use.
type Producer struct {
	Preferences
	store   *Store
	deltas  deltas
	current distribution
}

// Producer returns a Producer of the Store's series.
func (s *Store) Producer(preferences Preferences) *Producer {
	return &Producer{Preferences: preferences, store: s, deltas: deltas{sent: map[seriesID]*sent{}}}
}

// Batches yields every series, in the order of the metrics' declaration, in batches that each fit one request.
func (o *Producer) Batches() iter.Seq[[]metricdata.Metrics] {
	return func(yield func([]metricdata.Metrics) bool) {
		c := o.store.collect(byExport)
		defer o.deltas.finish(c.taken)
		var batch []metricdata.Metrics
		size := 0
		for _, f := range o.store.families {
			for p := range c.points(f) {
				base, hasNews := o.read(f, p, c.taken)
				if !hasNews {
					continue
				}
				if len(batch) == 0 || batch[len(batch)-1].Name != f.OTLPName {
					batch = append(batch, metricdata.Metrics{Name: f.OTLPName, Description: f.Help, Unit: f.Unit})
				}
				metric := &batch[len(batch)-1]
				metric.Data = o.withPoint(metric.Data, f, base)
				size += o.size(f, p)
				if size < batchBytes {
					continue
				}
				if !yield(batch) {
					return
				}
				batch, size = nil, 0
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// read returns a series as a data point, and leaves its histogram in o.current. It reports false for a delta of 0.
func (o *Producer) read(f *Family, p *point, taken time.Time) (base metricdata.DataPoint[float64], hasNews bool) {
	base.StartTime, base.Time = p.created, taken
	if p.isLive {
		base.Time = time.Now()
	}
	isDelta := o.temporality(f) == metricdata.DeltaTemporality
	if isDelta {
		base.StartTime = o.deltas.subtract(f, p, base.Time)
	}
	hasNews = !isDelta || p.number != 0
	if f.Kind == KindHistogram {
		o.current.read(p.histogram)
		for i, x := range o.current.exemplars {
			if x != nil && (!o.Exemplars || isDelta && x.time().Before(base.StartTime)) {
				o.current.exemplars[i] = nil
			}
		}
		hasNews = !isDelta || o.current.count > 0
	}
	if hasNews {
		base.Attributes, base.Value = attributesOf(f, p), p.number
	}
	return base, hasNews
}

func (o *Producer) temporality(f *Family) metricdata.Temporality {
	switch f.Kind {
	case KindCounter:
		return o.Counters
	case KindHistogram:
		return o.Histograms
	}
	return metricdata.CumulativeTemporality
}

// size returns the most bytes that the point which was read last takes on the wire.
func (o *Producer) size(f *Family, p *point) int {
	size := pointBytes
	for _, c := range f.columns {
		size += attributeBytes + len(c.attribute) + len(p.value(c))
	}
	if f.Kind != KindHistogram {
		return size
	}
	for _, x := range o.current.exemplars {
		if x != nil {
			size += exemplarBytes
		}
	}
	return size + bucketBytes*max(len(o.current.native), len(o.current.classic))
}

// withPoint returns a metric's data, which is nil at first, with the point that was read last.
func (o *Producer) withPoint(
	data metricdata.Aggregation, f *Family, base metricdata.DataPoint[float64],
) metricdata.Aggregation {
	switch {
	case f.Kind == KindGauge:
		gauge, _ := data.(metricdata.Gauge[float64])
		gauge.DataPoints = append(gauge.DataPoints, base)
		return gauge
	case f.Kind == KindCounter:
		sum, _ := data.(metricdata.Sum[float64])
		sum.Temporality, sum.IsMonotonic = o.Counters, true
		sum.DataPoints = append(sum.DataPoints, base)
		return sum
	case o.Exponential:
		histogram, _ := data.(metricdata.ExponentialHistogram[float64])
		histogram.Temporality = o.Histograms
		histogram.DataPoints = append(histogram.DataPoints, exponentialPoint(base, &o.current))
		return histogram
	}
	histogram, _ := data.(metricdata.Histogram[float64])
	histogram.Temporality = o.Histograms
	histogram.DataPoints = append(histogram.DataPoints, explicitPoint(base, &o.current))
	return histogram
}

// attributesOf leaves out empty labels, which to Prometheus are absent.
func attributesOf(f *Family, p *point) attribute.Set {
	list := make([]attribute.KeyValue, 0, len(f.columns))
	for _, c := range f.columns {
		if value := p.value(c); value != "" {
			list = append(list, attribute.String(c.attribute, value))
		}
	}
	return attribute.NewSet(list...)
}

type (
	exponential = metricdata.ExponentialHistogramDataPoint[float64]
	explicit    = metricdata.HistogramDataPoint[float64]
)

func exponentialPoint(base metricdata.DataPoint[float64], d *distribution) exponential {
	// OTLP lists the empty buckets too, and OpenTelemetry's default limit counts them.
	for len(d.native) > 0 && d.native[len(d.native)-1].index-d.native[0].index >= maxNativeBuckets {
		d.halveResolution()
	}
	var positive metricdata.ExponentialBucket
	if len(d.native) > 0 {
		// Prometheus numbers a bucket by its upper bound, and OTLP by its lower one.
		first := d.native[0].index
		positive.Offset = int32(first - 1)
		positive.Counts = make([]uint64, d.native[len(d.native)-1].index-first+1)
		for _, bucket := range d.native {
			positive.Counts[bucket.index-first] = bucket.count
		}
	}
	return exponential{
		Attributes: base.Attributes, StartTime: base.StartTime, Time: base.Time, Count: d.count, Sum: d.sum,
		Scale: d.schema, ZeroCount: d.zeroCount, ZeroThreshold: zeroThreshold, PositiveBucket: positive,
		Exemplars: otlpExemplars(d),
	}
}

func explicitPoint(base metricdata.DataPoint[float64], d *distribution) explicit {
	return explicit{
		Attributes: base.Attributes, StartTime: base.StartTime, Time: base.Time, Count: d.count, Sum: d.sum,
		Bounds: d.buckets.bounds, BucketCounts: append([]uint64(nil), d.classic...), Exemplars: otlpExemplars(d),
	}
}

func otlpExemplars(d *distribution) []metricdata.Exemplar[float64] {
	var list []metricdata.Exemplar[float64]
	for _, x := range d.exemplars {
		if x == nil {
			continue
		}
		one := metricdata.Exemplar[float64]{Time: x.time(), Value: x.value}
		one.TraceID, _ = hex.DecodeString(x.TraceID) // It is hexadecimal or empty.
		if x.RequestID != "" {
			one.FilteredAttributes = []attribute.KeyValue{attribute.String("request_id", x.RequestID)}
		}
		list = append(list, one)
	}
	return list
}
