package series

import (
	"io"
	"iter"
	"net/http"
	"slices"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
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
		_ = s.write(w, format, others, r.URL.Query()["name[]"]) // It fails only if the scraper has gone.
	}))
}

func (s *Store) write(w io.Writer, format expfmt.Format, others prometheus.Gatherer, only []string) error {
	isWanted := func(name string) bool { return len(only) == 0 || slices.Contains(only, name) }
	standard := expfmt.NewEncoder(w, format)
	families, _ := others.Gather() // After an error it still returns what it could gather.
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
	c := s.collect()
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
