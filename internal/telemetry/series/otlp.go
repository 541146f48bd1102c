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
const batchBytes = 1 << 20

// The most that the parts of a data point take on the wire, beside the text of its attributes.
const pointBytes, attributeBytes, bucketBytes, exemplarBytes = 64, 12, 16, 256

// Batches yields every series for OTLP, in batches that each fit one request. Sums and histograms are cumulative.
func (s *Store) Batches() iter.Seq[[]metricdata.Metrics] {
	return func(yield func([]metricdata.Metrics) bool) {
		c := s.collect()
		var batch []metricdata.Metrics
		size := 0
		for _, f := range s.families {
			for p := range c.points(f) {
				if len(batch) == 0 || batch[len(batch)-1].Name != f.OTLPName {
					batch = append(batch, metricdata.Metrics{Name: f.OTLPName, Description: f.Help, Unit: f.Unit})
				}
				metric := &batch[len(batch)-1]
				metric.Data = withPoint(metric.Data, f, p)
				size += otlpSize(f, p)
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

func otlpSize(f *Family, p *point) int {
	size := pointBytes + bucketBytes*(len(p.distribution.native)+len(p.distribution.classic))
	for _, c := range f.columns {
		size += attributeBytes + len(c.attribute) + len(p.value(c))
	}
	for _, x := range p.distribution.exemplars {
		if x != nil {
			size += exemplarBytes
		}
	}
	return size
}

// withPoint returns a metric's data, which is nil at first, with one more point.
func withPoint(data metricdata.Aggregation, f *Family, p *point) metricdata.Aggregation {
	base := metricdata.DataPoint[float64]{
		Attributes: attributesOf(f, p), StartTime: p.created, Time: time.Now(), Value: p.number,
	}
	switch {
	case f.Kind == KindGauge:
		gauge, _ := data.(metricdata.Gauge[float64])
		gauge.DataPoints = append(gauge.DataPoints, base)
		return gauge
	case f.Kind == KindCounter:
		sum, _ := data.(metricdata.Sum[float64])
		sum.Temporality, sum.IsMonotonic = metricdata.CumulativeTemporality, true
		sum.DataPoints = append(sum.DataPoints, base)
		return sum
	case f.Buckets.isNative:
		histogram, _ := data.(metricdata.ExponentialHistogram[float64])
		histogram.Temporality = metricdata.CumulativeTemporality
		histogram.DataPoints = append(histogram.DataPoints, exponentialPoint(base, &p.distribution))
		return histogram
	}
	histogram, _ := data.(metricdata.Histogram[float64])
	histogram.Temporality = metricdata.CumulativeTemporality
	histogram.DataPoints = append(histogram.DataPoints, explicitPoint(base, &p.distribution))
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
