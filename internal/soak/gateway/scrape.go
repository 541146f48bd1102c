package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// Metrics is one scrape, by family name.
type Metrics map[string]*dto.MetricFamily

// get returns a response whose status is 200.
func get(ctx context.Context, url, accept string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := http.DefaultClient.Do(request)
	if err == nil && response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return response, err
}

// Get returns up to 64 MiB of the body of a 200 response.
func Get(ctx context.Context, url string) (string, error) {
	response, err := get(ctx, url, "*/*")
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, 64<<20))
	return string(body), err
}

// Scrape reads a Prometheus endpoint. It asks for protobuf, which carries native histograms and exemplars.
func Scrape(ctx context.Context, url string) (Metrics, error) {
	response, err := get(ctx, url, string(expfmt.NewFormat(expfmt.TypeProtoDelim)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	metrics := Metrics{}
	decoder := expfmt.NewDecoder(io.LimitReader(response.Body, 256<<20), expfmt.ResponseFormat(response.Header))
	for {
		family := &dto.MetricFamily{}
		switch err := decoder.Decode(family); {
		case errors.Is(err, io.EOF):
			return metrics, nil
		case err != nil && response.Request.URL.Path != "/metrics":
			return nil, fmt.Errorf("%s serves no metrics: the path is usually /metrics", url)
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", url, err)
		}
		metrics[family.GetName()] = family
	}
}

// Series returns the family's series that have these labels, given as name, value, name, value...
func (m Metrics) Series(name string, labels ...string) []*dto.Metric {
	series := slices.Clone(m[name].GetMetric())
	for pair := range slices.Chunk(labels, 2) {
		series = slices.DeleteFunc(series, func(s *dto.Metric) bool { return Label(s, pair[0]) != pair[1] })
	}
	return series
}

// Sum adds up the matching counters, gauges or untyped series, or the sample counts of the matching histograms.
func (m Metrics) Sum(name string, labels ...string) float64 {
	var sum float64
	for _, s := range m.Series(name, labels...) {
		sum += s.GetCounter().GetValue() + s.GetGauge().GetValue() + s.GetUntyped().GetValue()
		sum += float64(s.GetHistogram().GetSampleCount())
	}
	return sum
}

// Mean returns the mean sample of the matching histograms, and false if they have none.
func (m Metrics) Mean(name string, labels ...string) (float64, bool) {
	count := m.Sum(name, labels...)
	if count == 0 {
		return 0, false
	}
	var sum float64
	for _, s := range m.Series(name, labels...) {
		sum += s.GetHistogram().GetSampleSum()
	}
	return sum / count, true
}

// Label returns the value of one label of a series, or "".
func Label(series *dto.Metric, name string) string {
	for _, pair := range series.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}
