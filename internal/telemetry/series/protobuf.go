package series

import (
	"io"
	"iter"
	"math"
	"time"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/encoding/protowire"
)

// The field numbers of io.prometheus.client, from metrics.proto in github.com/prometheus/client_model.
const (
	familyName, familyHelp, familyType, familyMetric         = 1, 2, 3, 4
	metricLabel, metricGauge, metricCounter, metricHistogram = 1, 2, 3, 7
	labelName, labelValue                                    = 1, 2
	numberValue, counterCreated                              = 1, 3

	histogramCount, histogramSum, histogramBucket, histogramCreated = 1, 2, 3, 15
	histogramSchema, histogramZeroThreshold, histogramZeroCount     = 5, 6, 7
	histogramSpan, histogramDelta, histogramExemplar                = 12, 13, 16

	bucketCount, bucketBound, bucketExemplar       = 1, 2, 3
	spanOffset, spanLength                         = 1, 2
	exemplarLabel, exemplarValue, exemplarTime     = 1, 2, 3
	timestampSeconds, timestampNanosecondsOfSecond = 1, 2
)

var metricTypes = map[Kind]dto.MetricType{
	KindCounter: dto.MetricType_COUNTER, KindGauge: dto.MetricType_GAUGE, KindHistogram: dto.MetricType_HISTOGRAM,
}

// protobufEncoder writes Prometheus's delimited protobuf format, the only one that carries native histograms. It
// builds no message structs, whose garbage would start the collector in the middle of a scrape.
type protobufEncoder struct {
	to      io.Writer
	current distribution
	family  wire // A family is held whole, since its length comes first.
}

func (e *protobufEncoder) encode(f *Family, points iter.Seq[*point]) error {
	w := &e.family
	w.bytes = w.bytes[:0]
	w.text(familyName, f.Name)
	w.text(familyHelp, f.Help)
	w.unsigned(familyType, uint64(metricTypes[f.Kind]))
	empty := len(w.bytes)
	for p := range points {
		if f.Kind == KindHistogram {
			e.current.read(p.histogram)
		}
		w.message(familyMetric, func() { w.metric(f, p, &e.current) })
	}
	if len(w.bytes) == empty {
		return nil
	}
	if _, err := e.to.Write(protowire.AppendVarint(nil, uint64(len(w.bytes)))); err != nil {
		return err
	}
	_, err := e.to.Write(w.bytes)
	return err
}

func (w *wire) metric(f *Family, p *point, d *distribution) {
	for _, c := range f.columns {
		w.label(metricLabel, c.name, p.value(c))
	}
	switch f.Kind {
	case KindGauge:
		w.message(metricGauge, func() { w.double(numberValue, p.number) })
	case KindCounter:
		w.message(metricCounter, func() {
			w.double(numberValue, p.number)
			w.timestamp(counterCreated, p.created)
		})
	case KindHistogram:
		w.message(metricHistogram, func() {
			w.classicHistogram(d)
			if !f.ClassicOnly {
				w.nativeHistogram(d)
			}
			w.timestamp(histogramCreated, p.created)
		})
	}
}

func (w *wire) classicHistogram(d *distribution) {
	w.unsigned(histogramCount, d.count)
	w.double(histogramSum, d.sum)
	var cumulative uint64
	for i, count := range d.classic {
		cumulative += count
		bound := math.Inf(1)
		if i < len(d.buckets.bounds) {
			bound = d.buckets.bounds[i]
		} else if d.exemplars[i] == nil {
			return // The last bucket is implied by the count.
		}
		w.message(histogramBucket, func() {
			w.unsigned(bucketCount, cumulative)
			w.double(bucketBound, bound)
			w.exemplar(bucketExemplar, d.exemplars[i])
		})
	}
}

func (w *wire) nativeHistogram(d *distribution) {
	w.signed(histogramSchema, int64(d.schema))
	w.double(histogramZeroThreshold, zeroThreshold)
	w.unsigned(histogramZeroCount, d.zeroCount)
	// A span is a run of neighbouring buckets. Its offset counts from the end of the span before, or else from 0.
	end := 0
	for rest := d.native; len(rest) > 0; {
		length := 1
		for length < len(rest) && rest[length].index == rest[0].index+length {
			length++
		}
		w.message(histogramSpan, func() {
			w.signed(spanOffset, int64(rest[0].index-end))
			w.unsigned(spanLength, uint64(length))
		})
		end = rest[0].index + length
		rest = rest[length:]
	}
	var previous uint64
	for _, bucket := range d.native {
		w.signed(histogramDelta, int64(bucket.count-previous))
		previous = bucket.count
	}
	for _, x := range d.exemplars {
		w.exemplar(histogramExemplar, x)
	}
}

func (w *wire) exemplar(field protowire.Number, x *exemplar) {
	if x == nil {
		return
	}
	w.message(field, func() {
		for name, value := range x.labels {
			w.label(exemplarLabel, name, value)
		}
		w.double(exemplarValue, x.value)
		w.timestamp(exemplarTime, x.time())
	})
}

func (w *wire) label(field protowire.Number, name, value string) {
	w.message(field, func() {
		w.text(labelName, name)
		w.text(labelValue, value)
	})
}

func (w *wire) timestamp(field protowire.Number, at time.Time) {
	w.message(field, func() {
		w.unsigned(timestampSeconds, uint64(at.Unix()))
		w.unsigned(timestampNanosecondsOfSecond, uint64(at.Nanosecond()))
	})
}
