package soak

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	_ "net/http/pprof" // The stand-in serves heap profiles.
	"net/url"
	"os"
	"testing"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// leakBytes is what the leaking stand-in keeps of each stream.
const leakBytes = 256 << 10

// TestMain lets this test binary be started again as a gateway, which then has a process's memory to itself.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "stand-in" {
		log.Fatal(serveStandIn(os.Args[2], os.Args[3], os.Args[4]))
	}
	m.Run()
}

// serveStandIn is a reverse proxy with /metrics and pprof. Its flaw is none, leak or buffer.
func serveStandIn(flaw, address, backend string) error {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: backend})
	proxy.ModifyResponse = func(response *http.Response) error {
		switch flaw {
		case "leak":
			kept := bytes.Repeat([]byte{1}, leakBytes)
			never := make(chan []byte)
			go func() { never <- kept }()
		case "buffer":
			whole, err := io.ReadAll(response.Body)
			response.Body = io.NopCloser(bytes.NewReader(whole))
			return err
		}
		return nil
	}
	http.Handle("/metrics", promhttp.Handler())
	http.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		// Otherwise the response's first write closes the request's body, and a proxy that still reads it gives up.
		_ = http.NewResponseController(w).EnableFullDuplex()
		proxy.ServeHTTP(w, r)
	})
	return http.ListenAndServe(address, nil)
}

// standIn starts a stand-in gateway in front of a backend, and returns its URL.
func standIn(t *testing.T, flaw, backend string) string {
	t.Helper()
	address, err := gateway.FreeAddress()
	harness.Must(t, err)
	self, err := os.Executable()
	harness.Must(t, err)
	p, err := gateway.Start(self, []string{"stand-in", flaw, address, backend}, nil, nil)
	harness.Must(t, err)
	t.Cleanup(p.Stop)
	harness.Must(t, p.Await(t.Context(), "listen", func() bool {
		_, err := gateway.Scrape(t.Context(), "http://"+address+"/metrics")
		return err == nil
	}))
	return "http://" + address
}
