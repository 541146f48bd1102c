package deploy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

var printedSocket = regexp.MustCompile(`(?s)    transport_socket:.*`)

// The tap runs with the chart's flags, and Envoy with the transport_socket that the chart prints.
func TestOneValueEncryptsTheHop(t *testing.T) {
	need(t, "helm")
	for name, values := range map[string]string{
		"the tap's certificate": "tls.secretName=tap",
		"Envoy's too":           "tls.secretName=tap,tls.requireClientCertificate=true",
	} {
		t.Run(name, func(t *testing.T) {
			deployment := run(t, "helm", "template", "ssetap", chart, image, "--set", values, "--show-only=templates/deployment.yaml")
			pod := at(documents(t, deployment), 0, "spec", "template", "spec")
			expect(t, "tap", pod, "volumes", 0, "secret", "secretName")
			mountPath := at(pod, "containers", 0, "volumeMounts", 0, "mountPath").(string)
			mounted := strings.NewReplacer(mountPath, writeSecret(t))
			var flags []string
			for _, arg := range list(at(pod, "containers", 0, "args")) {
				if strings.HasPrefix(arg.(string), "--tls-") {
					flags = append(flags, mounted.Replace(arg.(string)))
				}
			}
			tap := harness.StartTap(t, gateway.TapOptions{Args: flags})

			notes := run(t, "helm", "install", "ssetap", chart, image, "--set", values, "--namespace=default", "--dry-run=client")
			const anchor = "    common_lb_config:"
			form := harness.Observing.With(t, anchor, mounted.Replace(printedSocket.FindString(notes))+"\n"+anchor)
			e := harness.StartEnvoy(t, gateway.EnvoyOptions{Config: form.Config, Backend: freeAddress(t), Tap: tap.Address})
			harness.Must(t, e.AwaitTaps(t.Context(), 1))
			if handshakes, err := e.Stat(t.Context(), "cluster.ssetap.ssl.handshake"); handshakes == 0 {
				t.Errorf("Envoy made no TLS handshake (%v)", err)
			}
		})
	}
}

// writeSecret returns a folder with the files of a TLS Secret, whose certificate for the Service signs itself.
func writeSecret(t *testing.T) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Must(t, err)
	template := &x509.Certificate{
		DNSNames: []string{tapService}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "ssetap"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	harness.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	harness.Must(t, err)
	folder := t.TempDir()
	for name, block := range map[string]*pem.Block{
		"ca.crt":  {Type: "CERTIFICATE", Bytes: certificate},
		"tls.crt": {Type: "CERTIFICATE", Bytes: certificate},
		"tls.key": {Type: "PRIVATE KEY", Bytes: private},
	} {
		harness.Must(t, os.WriteFile(filepath.Join(folder, name), pem.EncodeToMemory(block), 0o600))
	}
	return folder
}
