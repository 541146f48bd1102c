package monitoring

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/load"
)

// kind is one kind of request. It asks for the model that is named as its route.
type kind struct {
	route      string
	count      int
	tenant     string            // The default is "other".
	headers    map[string]string // Most tell the mock what to do.
	leaveAfter time.Duration     // If set, the client hangs up then.
	isQuick    bool              // Nothing but a busy machine delays it.
	stopAfter  int               // If set, the client hangs up after this many output frames.
	stopAtOnce bool              // The client hangs up as soon as the replica that hangs has its request.
}

func fault(name string) map[string]string { return map[string]string{"x-mock-fault": name} }

// traffic is the incident. On the route "waits", 8 clients in 10 wait 8 s and leave.
var traffic = []kind{
	{route: "good", count: 12, isQuick: true, headers: map[string]string{"x-mock-reasoning-frames": "2"}},
	{route: "good", count: 6, tenant: "expired"},
	{route: "static", count: 12},
	{route: "waits", count: 6},
	{route: "waits", count: 24, headers: map[string]string{"x-mock-first-frame": "1m"}, leaveAfter: 8 * time.Second},
	{route: "stops", count: 12},
	{route: "stops", count: 24, headers: map[string]string{"x-mock-frames": "1000"}, stopAfter: 2},
	{route: "resets", count: 24},
	{route: "resets", count: 24, headers: fault("reset")},
	{route: "pool", count: 36},
	{route: "hung", count: 24, leaveAfter: 8 * time.Second},
	{route: "typing", count: 12, stopAtOnce: true},
	{route: "local", count: 12, isQuick: true, headers: map[string]string{"x-prompt-tokens": "100"}},
	{route: "local", count: 12, headers: map[string]string{"x-prompt-tokens": "28000"}},
	{route: "buffers", count: 12, headers: map[string]string{"x-mock-frames": "24", "x-mock-interval": "0s"}},
	{route: "damaged", count: 6, tenant: "acme", headers: fault("tool_arguments")},
	{route: "damaged", count: 6, headers: fault("invalid_json")},
	{route: "makes", count: 12},
	{route: "hides", count: 12, headers: fault("double_prefix")},
}

// warmUp has every tap make every series, since a rate misses what a series had counted when it was first scraped.
// Each tap gets three requests of each kind, one for each replica of the pool, from an Envoy of its own.
func (s *site) warmUp(t *testing.T) {
	few := slices.Clone(traffic)
	for i := range few {
		few[i].count = 3
	}
	var senders sync.WaitGroup
	for i, tap := range s.taps {
		e := s.startEnvoy(t, tap)
		senders.Go(func() { s.send(t, fmt.Sprint("warm", i), e.URL, few) })
	}
	senders.Wait()
	s.awaitEnds(t)
}

// send names each request as NAME-ROUTE-NUMBER. It returns the seconds that the slowest of the quick requests took by
// its client's clock.
func (s *site) send(t *testing.T, name, gatewayURL string, kinds []kind) (slowestQuick float64) {
	client := load.NewClient(time.Minute, false)
	defer client.Close()
	var clients sync.WaitGroup
	var mu sync.Mutex
	number := 0
	for _, k := range kinds {
		request := k.request(t, gatewayURL)
		for range k.count {
			s.sent.Add(1)
			number++
			id := fmt.Sprint(name, "-", k.route, "-", number)
			clients.Go(func() {
				ctx, leave := context.WithTimeout(t.Context(), cmp.Or(k.leaveAfter, time.Minute))
				defer leave()
				if k.stopAtOnce {
					s.hangUps.Store(id, leave)
				}
				result := client.Do(ctx, request, id)
				if k.isQuick {
					mu.Lock()
					defer mu.Unlock()
					slowestQuick = max(slowestQuick, result.Latency)
				}
			})
			// A gentle pace keeps Envoy and the taps from lagging, which would make times uncertain.
			load.Sleep(t.Context(), 5*time.Millisecond)
		}
	}
	clients.Wait()
	return slowestQuick
}

// repeatUntilCounted sends a route's traffic again until the count is at least 4 over what it was before. On a starved
// machine requests are slow and the taps pause, and neither a burst nor a quick end is counted then.
func (s *site) repeatUntilCounted(t *testing.T, route string, count func() float64, before float64) {
	const rounds = 5
	kinds := slices.DeleteFunc(slices.Clone(traffic), func(k kind) bool { return k.route != route })
	for round := 0; count() < before+4; round++ {
		if round == rounds {
			t.Fatalf("the taps counted only %v on the route %s", count()-before, route)
		}
		s.send(t, fmt.Sprint("again", round), s.envoy.URL, kinds)
		s.awaitEnds(t)
	}
}

// quickEnds counts the requests on the route "typing" that ended within 2.5 s.
func (s *site) quickEnds() (total float64) {
	for _, tap := range s.taps {
		for _, series := range tap.Metrics().Series("ssetap_failed_wait_seconds", "route", "typing") {
			for _, bucket := range series.GetHistogram().GetBucket() {
				if bucket.GetUpperBound() == 2.5 {
					total += float64(bucket.GetCumulativeCount())
				}
			}
		}
	}
	return total
}

// awaitEnds waits until the taps have counted the end of every request.
func (s *site) awaitEnds(t *testing.T) {
	harness.Eventually(t, func() error {
		ended := s.sum("ssetap_streams_total") + s.sum("ssetap_skipped_total")
		if ended != float64(s.sent.Load()) {
			return fmt.Errorf("the taps counted the end of %v requests, of %d", ended, s.sent.Load())
		}
		return nil
	})
}

func (k kind) request(t *testing.T, gatewayURL string) load.Request {
	// Every client claims to be acme. Only the auth service knows better.
	header := http.Header{"X-Tenant": {"acme"}, "Authorization": {"Bearer " + cmp.Or(k.tenant, "other")}}
	for name, value := range k.headers {
		header.Set(name, value)
	}
	ask := load.Ask{API: "chat", Model: k.route, Prompt: "Hello", MaxTokens: 1000, Stream: true, Header: header}
	request, err := ask.To(gatewayURL + "/" + k.route)
	harness.Must(t, err)
	request.HangUpAfter = k.stopAfter
	return request
}

// sum adds up the matching series of every tap.
func (s *site) sum(name string, labels ...string) (total float64) {
	for _, tap := range s.taps {
		total += tap.Metrics().Sum(name, labels...)
	}
	return total
}
