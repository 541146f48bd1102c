package monitoring

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
)

// flow is a number of like requests at an even pace.
type flow struct {
	count        int
	after, every time.Duration // The wait before the first request, and between two.

	model   string // The default is the route's name.
	api     string // The default is chat.
	whole   bool   // It asks for an answer that does not stream.
	path    string // If set, the request is a plain GET of this path.
	via     string // If set, the route on which it arrives.
	headers headers

	leaveAfter time.Duration // If set, the client hangs up then.
	stopAfter  int           // If set, the client hangs up after this many output frames.
	turns      int           // Of a socket.
	pause      time.Duration // Between its turns.
}

// headers mostly tell the mock what to do.
type headers map[string]string

func fault(name string) headers { return headers{"x-mock-fault": name} }

// send starts the flows of all routes side by side. The function that it returns waits for their last answer.
func (s *site) send(t *testing.T, routes ...route) (wait func()) {
	client := load.NewClient(2*time.Minute, false)
	var clients sync.WaitGroup
	t.Cleanup(clients.Wait)
	for _, r := range routes {
		for i, f := range r.flows {
			sendOne := f.sender(t, client, s.envoy.URL, r.name)
			clients.Go(func() {
				due := time.Now().Add(f.after)
				for n := 0; n < f.count && load.Sleep(t.Context(), time.Until(due)); n++ {
					clients.Go(func() { sendOne(t.Context(), fmt.Sprint(r.name, "-", i, "-", n)) })
					due = due.Add(f.every)
				}
			})
		}
	}
	return clients.Wait
}

// sender returns a function that sends one request with an id. The tests go by the tap's counts alone.
func (f flow) sender(t *testing.T, client *load.Client, url, routeName string) func(context.Context, string) {
	if f.path != "" {
		return func(ctx context.Context, _ string) { _, _ = gateway.Get(ctx, url+f.path) }
	}
	header := http.Header{}
	header.Set(routeHeader, cmp.Or(f.via, routeName))
	for name, value := range f.headers {
		header.Set(name, value)
	}
	ask := load.Ask{
		API: cmp.Or(f.api, "chat"), Model: cmp.Or(f.model, routeName), Prompt: "Hello", MaxTokens: 1000,
		Stream: !f.whole, Header: header,
	}
	request, err := ask.To(url)
	harness.Must(t, err)
	request.HangUpAfter, request.LeaveAfter = f.stopAfter, f.leaveAfter
	request.Turns, request.Pause = f.turns, f.pause
	return func(ctx context.Context, id string) { client.Converse(ctx, request, id, func(load.Result) {}) }
}
