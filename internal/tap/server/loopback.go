package server

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// guardLoopback makes a listener on loopback answer only to loopback's names. Otherwise a web page in the operator's
// browser could read it, by pointing its own name at 127.0.0.1. Any port is fine, since a forwarded one differs.
func guardLoopback(listener net.Addr, next http.Handler) http.Handler {
	if tcp, isTCP := listener.(*net.TCPAddr); !isTCP || !tcp.IP.IsLoopback() {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !namesLoopback(r.Host) {
			http.Error(w, "ssetap listens on loopback, so open it as localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func namesLoopback(host string) bool {
	name := strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
	if address, err := netip.ParseAddr(name); err == nil {
		return address.IsLoopback()
	}
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}
