package series

import (
	"io"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// maxScrapes limits the scrapes that run at once.
const maxScrapes = 4

var formats = []expfmt.Format{
	expfmt.FmtOpenMetrics_1_0_0, expfmt.FmtOpenMetrics_0_0_1, expfmt.FmtProtoDelim,
	expfmt.FmtText, expfmt.FmtText_1_0_0,
}

// encoder writes one family, or nothing if it has no series.
type encoder interface {
	encode(*Family, iter.Seq[*point]) error
}

// Handler serves the metrics of others and then those of the Store, in the format that the scraper asks for. As
// with promhttp, the query parameter name[] selects metrics by name.
func (s *Store) Handler(others prometheus.Gatherer) http.Handler {
	var known scrapers
	running := make(chan struct{}, maxScrapes)
	// At gzip's usual level, compression would be nine tenths of the work.
	compressed, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	return compressed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case running <- struct{}{}:
			defer func() { <-running }()
		default:
			http.Error(w, "Too many scrapes are running. Try again later.", http.StatusServiceUnavailable)
			return
		}
		format := expfmt.NegotiateAccept(r.Header, formats...)
		w.Header().Set("Content-Type", string(format))
		w.Header().Add("Vary", "Accept")
		// It fails only if the scraper has gone.
		_ = s.write(w, format, others, r.URL.Query()["name[]"], known.arrive(r))
	}))
}

func (s *Store) write(
	w io.Writer, format expfmt.Format, others prometheus.Gatherer, only []string, debut time.Time,
) error {
	isWanted := func(name string) bool { return len(only) == 0 || slices.Contains(only, name) }
	standard := expfmt.NewEncoder(w, format)
	families, _ := others.Gather() // After an error it still returns what it could gather.
	if format.FormatType() == expfmt.TypeOpenMetrics {
		untypeClashes(families)
	}
	for _, family := range families {
		if !isWanted(family.GetName()) {
			continue
		}
		if err := standard.Encode(family); err != nil {
			return err
		}
	}

	var own encoder = &textEncoder{to: w, openMetrics: format.FormatType() == expfmt.TypeOpenMetrics}
	if format.FormatType() == expfmt.TypeProtoDelim {
		own = &protobufEncoder{to: w}
	}
	c := s.collect(byScrape)
	c.debut = debut
	for _, family := range s.families {
		if !isWanted(family.Name) {
			continue
		}
		if err := own.encode(family, c.points(family)); err != nil {
			return err
		}
	}
	return standard.(expfmt.Closer).Close() // It writes the line that ends OpenMetrics.
}

// untypeClashes takes the type from each counter whose name, less _total, is that of another metric. OpenMetrics names
// a counter so, and forbids a name to stand twice. The Go runtime has such a pair, in go_memstats_alloc_bytes.
func untypeClashes(families []*dto.MetricFamily) {
	for _, family := range families {
		short, isCounter := strings.CutSuffix(family.GetName(), "_total")
		hasShortName := func(other *dto.MetricFamily) bool { return other.GetName() == short }
		if !isCounter || !slices.ContainsFunc(families, hasShortName) {
			continue
		}
		family.Type = dto.MetricType_UNTYPED.Enum()
		for _, metric := range family.GetMetric() {
			metric.Untyped = &dto.Untyped{Value: new(metric.GetCounter().GetValue())}
			metric.Counter = nil
		}
	}
}
