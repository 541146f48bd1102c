package series

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

func TestEachPrometheusSeesANewSeriesAtZeroOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewStore(roomy)
		table := s.Table(nil, "model")
		counter := table.Declare(Spec{Kind: KindCounter, Name: "c_total", AtZero: []string{""}})
		histogram := table.Declare(Spec{Kind: KindHistogram, Name: "h", Buckets: NewBuckets(1)})
		gauge := table.Declare(Spec{Kind: KindGauge, Name: "g"})
		handler := s.Handler(prometheus.NewRegistry())
		fail := func(model string) {
			time.Sleep(time.Second)
			set, _ := table.Acquire(model)
			defer set.Release()
			counter.Number(set, "").Add(10)
			histogram.Histogram(set, "").Observe(1, nil)
			gauge.Number(set, "").Add(5)
		}
		// expect takes the counter, the histogram's count and the gauge. A reader without a host is no Prometheus.
		expect := func(host, model, want string) {
			t.Helper()
			time.Sleep(time.Second)
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
			if host != "" {
				r.RemoteAddr = host + ":1"
				r.Header.Set(timeoutHeader, "10")
			}
			handler.ServeHTTP(w, r)
			var got []string
			line := regexp.MustCompile(`(?m)^(?:c_total|h_count|g)\{model="` + model + `"\} (.*)`)
			for _, match := range line.FindAllStringSubmatch(w.Body.String(), -1) {
				got = append(got, match[1])
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%q got %v for %s, want %s", host, got, model, want)
			}
		}
		const atZero, whole = "0 0 5", "10 1 5"

		fail("old")
		time.Sleep(maxDebutAge)
		expect("one", "old", whole)
		expect("two", "old", whole)
		fail("new")
		expect("", "new", whole)
		expect("one", "new", atZero)
		expect("one", "new", whole)
		expect("two", "new", atZero)
		expect("two", "new", whole)
		expect("moved", "new", whole)
	})
}
