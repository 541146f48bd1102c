package server

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnLoopbackOnlyItsNamesAreAnswered(t *testing.T) {
	status := func(listener net.IP, host string) int {
		request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = host
		guardLoopback(&net.TCPAddr{IP: listener, Port: 9704}, text("page")).ServeHTTP(response, request)
		return response.Code
	}
	for host, want := range map[string]int{
		"localhost:9704": 200, "LOCALHOST.": 200, "127.0.0.1:8080": 200, "[::1]:1": 200, "tap.localhost": 200,
		"rebound.example:9704": 403, "localhost.example": 403, "127.0.0.1.example": 403, "": 403,
	} {
		if got := status(net.IPv6loopback, host); got != want {
			t.Errorf("%q gets %d, want %d", host, got, want)
		}
		if got := status(net.IPv4zero, host); got != http.StatusOK {
			t.Errorf("%q gets %d from a listener on every address", host, got)
		}
	}
}
