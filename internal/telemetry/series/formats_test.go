package series

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/proto"
)

var (
	bounds = []float64{.001, .0025, .5, 1, 2.5, 600}
	roomy  = Limits{Sets: 1e5, Values: 1e5, TTL: time.Hour}
)

const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func get(s *Store, target string, headers ...string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, target, nil)
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	s.Handler(prometheus.NewRegistry()).ServeHTTP(w, r)
	return w
}

func families(t *testing.T, s *Store) (all []*dto.MetricFamily) {
	decoder := expfmt.NewDecoder(get(s, "/", "Accept", string(expfmt.FmtProtoDelim)).Body, expfmt.FmtProtoDelim)
	for {
		family := &dto.MetricFamily{}
		if err := decoder.Decode(family); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		all = append(all, family)
	}
}

// mixed returns a store with each kind of series, and values that need escapes or long lengths.
func mixed() *Store {
	s := NewStore(roomy)
	t, bare := s.Table(nil, "route", "a"), s.Table(nil)
	counter := t.Declare(Spec{Kind: KindCounter, Name: "c_total", Help: "C.", OTLPName: "c", Labels: []string{"x", "b"}, AtZero: []string{"1,2"}})
	native := t.Declare(Spec{Kind: KindHistogram, Name: "n", Help: "N.", OTLPName: "n", Buckets: NewBuckets(bounds...)})
	classic := bare.Declare(Spec{Kind: KindHistogram, Name: "h", Help: "H.", OTLPName: "h", Buckets: NewBuckets(bounds...), ClassicOnly: true})
	gauge := bare.Declare(Spec{Kind: KindGauge, Name: "g", Help: "G.", OTLPName: "g"})
	t.Declare(Spec{Kind: KindCounter, Name: "unused_total", Help: "U."})
	for _, route := range []string{"", "q\"b\\n\né", strings.Repeat("long", 5000)} {
		set, _ := t.Acquire(route, "v")
		counter.Number(set, "3,").Add(12345678)
		native.Histogram(set, "").Observe(0, nil)
		native.Histogram(set, "").Observe(1, &Origin{TraceID: traceID, RequestID: `"r"`})
		native.Histogram(set, "").Observe(2, nil)
		native.Histogram(set, "").Observe(1024, &Origin{RequestID: "last"})
	}
	set, _ := bare.Acquire()
	gauge.Number(set, "").Add(-0.25)
	classic.Histogram(set, "").Observe(0.5, nil)
	return s
}

// Prometheus's own library decodes the protobuf, and must write from it the same text as this package does.
func TestEveryFormatAgreesWithExpfmt(t *testing.T) {
	s := mixed()
	for _, format := range []expfmt.Format{expfmt.FmtText, expfmt.FmtOpenMetrics_1_0_0, expfmt.FmtOpenMetrics_0_0_1} {
		var want bytes.Buffer
		encoder := expfmt.NewEncoder(&want, format)
		for _, family := range families(t, s) {
			must(0, encoder.Encode(family))
		}
		must(0, encoder.(expfmt.Closer).Close())
		got := get(s, "/", "Accept", string(format))
		if got.Body.String() != want.String() || !strings.HasPrefix(got.Header().Get("Content-Type"), string(format)) {
			short := strings.NewReplacer("long", "")
			t.Errorf("%s: got\n%s\nwant\n%s", got.Header(), short.Replace(got.Body.String()), short.Replace(want.String()))
		}
	}
	text := get(s, "/").Body.String()
	for _, line := range []string{`c_total{a="v",b="2",route="",x="1"} 0`, `c_total{a="v",b="",route="",x="3"} 1.2345678e+07`, `g -0.25`} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("there is no line %s", line)
		}
	}
}

func TestAScrapeMayBeCompressedOrSelect(t *testing.T) {
	s := mixed()
	unpacked := must(io.ReadAll(must(gzip.NewReader(get(s, "/", "Accept-Encoding", "gzip").Body))))
	if string(unpacked) != get(s, "/").Body.String() {
		t.Error("the compressed page differs")
	}
	if got := get(s, "/?name[]=g").Body.String(); got != "# HELP g G.\n# TYPE g gauge\ng -0.25\n" {
		t.Errorf("got %q", got)
	}
}

// slowGatherer holds each scrape until it is released.
type slowGatherer struct{ entered, release chan struct{} }

func (g slowGatherer) Gather() ([]*dto.MetricFamily, error) {
	g.entered <- struct{}{}
	<-g.release
	return nil, nil
}

func TestOnlyAFewScrapesRunAtOnce(t *testing.T) {
	slow := slowGatherer{make(chan struct{}), make(chan struct{})}
	defer close(slow.release)
	handler := NewStore(roomy).Handler(slow)
	for range maxScrapes {
		go handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil))
		<-slow.entered
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	if w.Code != http.StatusServiceUnavailable {
		t.Errorf("one more got the status %d", w.Code)
	}
}

// nativeCounts returns the native buckets that have samples, by their index.
func nativeCounts(h *dto.Histogram) map[int32]int64 {
	counts, deltas := map[int32]int64{}, h.GetPositiveDelta()
	var index int32
	var count int64
	for _, span := range h.GetPositiveSpan() {
		index += span.GetOffset()
		for range span.GetLength() {
			count, deltas = count+deltas[0], deltas[1:]
			if count > 0 {
				counts[index] = count
			}
			index++
		}
	}
	return counts
}

func TestHistogramsAgreeWithClientGolang(t *testing.T) {
	for seed, octaves := range []float64{1, 5, 18, 37} {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		s := NewStore(roomy)
		table := s.Table(nil)
		family := table.Declare(Spec{Kind: KindHistogram, Name: "h", Buckets: NewBuckets(bounds...)})
		set, _ := table.Acquire()
		reference := prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "h", Buckets: bounds, NativeHistogramBucketFactor: 1.1, NativeHistogramZeroThreshold: zeroThreshold,
			NativeHistogramMaxBucketNumber: maxNativeBuckets,
		})
		samples := append([]float64{0, zeroThreshold, math.Nextafter(zeroThreshold, 1), 2, math.Nextafter(2, 3)}, bounds...)
		for range 5000 {
			samples = append(samples, math.Exp2(minExponent-1+octaves*random.Float64()))
		}
		for _, sample := range samples {
			family.Histogram(set, "").Observe(sample, nil)
			reference.Observe(sample)
		}

		var written dto.Metric
		must(0, reference.Write(&written))
		got, want := families(t, s)[0].GetMetric()[0].GetHistogram(), written.GetHistogram()
		if a, b := fmt.Sprint(nativeCounts(got)), fmt.Sprint(nativeCounts(want)); a != b {
			t.Errorf("over %v octaves the native buckets are\n%s, want\n%s", octaves, a, b)
		}
		for _, h := range []*dto.Histogram{got, want} {
			h.PositiveSpan, h.PositiveDelta, h.CreatedTimestamp = nil, nil, nil
			h.SampleSum = new(float64(float32(h.GetSampleSum()))) // The order of the additions differs.
		}
		if !proto.Equal(got, want) {
			t.Errorf("over %v octaves got\n%v, want\n%v", octaves, got, want)
		}
	}
}

func TestSamplesOutOfRangeAreCounted(t *testing.T) {
	h := &Histogram{buckets: NewBuckets(bounds...)}
	for _, sample := range []float64{-1, math.NaN(), math.Copysign(0, -1), 1e300} {
		h.Observe(sample, nil)
	}
	var d distribution
	d.read(h)
	if d.count != 4 || d.zeroCount != 3 || d.sum != 1e300 || !slices.Equal(d.native, []nativeBucket{{maxExponent * perOctave, 1}}) {
		t.Errorf("got %+v", d)
	}
}
