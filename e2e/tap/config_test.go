package tap

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/testkit"
)

var bomb = sync.OnceValue(func() string {
	return string(bytes.Join(testkit.Compress("gzip", bytes.Repeat([]byte("\n"), 64<<20)), nil))
})

const (
	streamed = "response_body_mode: STREAMED"
	nextMode = "\n                "
)

func expectOnce(t *testing.T, tap *harness.Tap, advice string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if n := strings.Count(tap.Output(), advice); n != 1 {
			return fmt.Errorf("the log says %q %d times", advice, n)
		}
		return nil
	})
}

func TestMisconfigurationIsHarmlessAndExplainedOnce(t *testing.T) {
	const requests = 6
	for name, c := range map[string]struct {
		mode, advice string
		flags        []string
		ends         []string // The metric and labels under which the last request ends.
	}{
		"buffered":         {"response_body_mode: BUFFERED", "Set processing_mode.response_body_mode to STREAMED", nil, []string{"ssetap_skipped_total", "reason", "unsupported_mode"}},
		"no body":          {"response_body_mode: NONE", "Set processing_mode.response_body_mode to STREAMED", nil, []string{"ssetap_skipped_total", "reason", "unsupported_mode"}},
		"no headers":       {streamed + nextMode + "response_header_mode: SKIP", "response_header_mode to SEND", nil, []string{"ssetap_skipped_total", "reason", "unsupported_mode"}},
		"an unsent header": {streamed, "x-team has not arrived", []string{"--label", "team=request:x-team"}, []string{"ssetap_streams_total", "outcome", "complete"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.BothForms(t, func(t *testing.T, form harness.Form) {
				p := newPuppet(t)
				envoy, tap := harness.Start(t, form.With(t, streamed, c.mode), p.address, c.flags...)
				for range requests {
					// All at once, since Envoy may be buffering.
					call := p.ask(t, envoy.URL, "x-team", "a")
					call.writer.Header().Set("content-type", "text/event-stream")
					io.WriteString(call.writer, word+done)
					call.over <- true
					harness.Must(t, <-call.answered)
					if body, err := io.ReadAll(call.response.Body); string(body) != word+done || err != nil {
						t.Fatalf("the client got %q and %v", body, err)
					}
				}
				expectOnce(t, tap, c.advice)
				tap.Await(0, "ssetap_requests_waiting")
				ends := c.ends
				if form == harness.Observing && strings.Contains(c.advice, "response_body_mode") {
					ends = []string{"ssetap_streams_total", "outcome", "aborted"} // Envoy tells its mode only inline.
				}
				if tap.Await(0, "ssetap_streams_active").Sum(ends[0], ends[1:]...) == 0 {
					t.Errorf("no request ended in %v", ends)
				}
			})
		})
	}
}

func TestInlineRequestBodiesAreExplainedOnce(t *testing.T) {
	p := newPuppet(t)
	envoy, tap := harness.Start(t, harness.Inline.With(t, streamed, streamed+nextMode+"request_body_mode: STREAMED"), p.address)
	for range 2 {
		p.ask(t, envoy.URL).stream().end(word, done)
	}
	tap.Await(2, "ssetap_streams_total", "outcome", "complete")
	expectOnce(t, tap, "request_body_mode to NONE")
}

func TestFullDuplexIsEchoedAndNeverLetGo(t *testing.T) {
	const duplex = "response_body_mode: FULL_DUPLEX_STREAMED" + nextMode + "request_body_mode: FULL_DUPLEX_STREAMED" + nextMode + "request_trailer_mode: SEND"
	p := newPuppet(t)
	envoy, tap := harness.Start(t, harness.Inline.With(t, streamed, duplex), p.address, "--max-held-bytes", "64KiB")
	p.ask(t, envoy.URL).stream().end(word[:9], word[9:], done)
	tap.Records(1)[0].Expect(t, record{"outcome": "complete", "frames": 2})

	// In any other mode, the tap would release these midway.
	large := strings.Repeat("0123456789abcdef", 1<<16)
	p.ask(t, envoy.URL).stream("content-type", "image/png").end(large, "end")
	p.ask(t, envoy.URL).stream().end("data: "+large, large, "\n\n")
	tap.Await(2, "ssetap_skipped_total")
	expectOnce(t, tap, "cannot fail open")
}

func TestUnixSocket(t *testing.T) {
	dir, err := os.MkdirTemp("", "tap") // Short, as a socket's path must be.
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, os.RemoveAll(dir)) })
	socket := filepath.Join(dir, "tap.sock")
	options := gateway.TapOptions{Args: []string{"--listen", "unix:" + socket}}
	killed := harness.StartTap(t, options)
	harness.Must(t, killed.Signal(os.Kill))
	<-killed.Done()

	p, tap := newPuppet(t), harness.StartTap(t, options)
	form := harness.Observing.With(t, "{socket_address: {address: 127.0.0.1, port_value: 9702}}", "{pipe: {path: "+socket+"}}")
	envoy := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: p.address})
	harness.Must(t, envoy.AwaitTaps(t.Context(), 1))
	p.ask(t, envoy.URL).stream().end(word, done)
	tap.Await(1, "ssetap_streams_total", "outcome", "complete")
}

// selfSigned writes a certificate, which is its own authority, and its key.
func selfSigned(t *testing.T, name string) (cert, key string) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	harness.Must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	harness.Must(t, err)
	cert, key = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	harness.Must(t, os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	harness.Must(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	return cert, key
}

func TestTLS(t *testing.T) {
	tapCert, tapKey := selfSigned(t, "ssetap")
	envoyCert, envoyKey := selfSigned(t, "envoy")
	otherCert, otherKey := selfSigned(t, "other")
	presenting := func(cert, key string) string {
		return fmt.Sprintf(", tls_certificates: [{certificate_chain: {filename: %s}, private_key: {filename: %s}}]", cert, key)
	}
	for name, c := range map[string]struct {
		clientCA, client string
		observed         int
	}{
		"TLS":                        {"", "", 1},
		"mutual":                     {envoyCert, presenting(envoyCert, envoyKey), 1},
		"mutual with no certificate": {envoyCert, "", 0},
		"mutual with a stranger's":   {envoyCert, presenting(otherCert, otherKey), 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPuppet(t)
			tap := harness.StartTap(t, gateway.TapOptions{Args: []string{"--tls-cert", tapCert, "--tls-key", tapKey, "--tls-client-ca", c.clientCA}})
			const anchor = "    common_lb_config:"
			form := harness.Observing.With(t, anchor, `    transport_socket: {name: tls, typed_config: {`+
				`"@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.UpstreamTlsContext, sni: ssetap, `+
				`common_tls_context: {alpn_protocols: [h2], validation_context: {trusted_ca: {filename: `+tapCert+`}}`+c.client+"}}}\n"+anchor)
			envoy := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: p.address, Tap: tap.Address})
			harness.Must(t, envoy.AwaitTaps(t.Context(), c.observed))
			p.ask(t, envoy.URL).stream().end(word, done)
			tap.Await(float64(c.observed), "ssetap_streams_total", "outcome", "complete")
		})
	}
}

func TestARenewedCertificateNeedsNoRestart(t *testing.T) {
	cert, key := selfSigned(t, "old")
	tap := harness.StartTap(t, gateway.TapOptions{Args: []string{"--tls-cert", cert, "--tls-key", key}})
	expect := func(want string) {
		t.Helper()
		conn, err := tls.Dial("tcp", tap.Address, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
		harness.Must(t, err)
		defer conn.Close()
		if got := conn.ConnectionState().PeerCertificates[0].Subject.CommonName; got != want {
			t.Errorf("the tap presents the %s certificate, want the %s", got, want)
		}
	}
	newCert, newKey := selfSigned(t, "new")
	harness.Must(t, os.Rename(newCert, cert))
	expect("old") // The pair is half replaced.
	harness.Must(t, os.Rename(newKey, key))
	expect("new")
}
