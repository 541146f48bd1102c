package metrics_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/ssetap/ssetap/extproc"
	"github.com/ssetap/ssetap/metrics"
)

// A program serves Envoy and /metrics itself.
func Example() {
	ctx := context.Background()
	sink, err := metrics.New(ctx, metrics.Config{})
	must(err)
	defer func() { must(sink.Close(ctx)) }()

	// Envoy's cluster for the tap points at this listener.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	server := extproc.NewServer(extproc.Config{Sink: sink})
	defer server.Shutdown(ctx)
	go func() { must(server.Serve(listener)) }()

	// Prometheus scrapes this one.
	web := httptest.NewServer(sink.Handler())
	defer web.Close()
	response, err := http.Get(web.URL + "/metrics?name[]=ssetap_limit_hits_total")
	must(err)
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		if strings.Contains(lines.Text(), `"streams"`) {
			fmt.Println(lines.Text())
		}
	}
	// Output: ssetap_limit_hits_total{limit="streams"} 0
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
