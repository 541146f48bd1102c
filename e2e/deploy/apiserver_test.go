package deploy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// definitions lists the CRDs that the examples need, by the Go module that publishes them.
var definitions = map[string][]string{
	"github.com/envoyproxy/gateway@v1.9.1": {
		"charts/gateway-helm/charts/crds/crds/generated/gateway.envoyproxy.io_envoyextensionpolicies.yaml",
		"charts/gateway-helm/charts/crds/crds/generated/gateway.envoyproxy.io_envoypatchpolicies.yaml",
		"charts/gateway-helm/charts/crds/crds/generated/gateway.envoyproxy.io_backendtrafficpolicies.yaml",
	},
	"istio.io/api@v1.30.8": {"kubernetes/customresourcedefinitions.gen.yaml"},
	"github.com/prometheus-operator/prometheus-operator@v0.93.0": {
		"example/prometheus-operator-crd/monitoring.coreos.com_podmonitors.yaml",
		"example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml",
	},
}

// startAPIServer runs etcd and kube-apiserver on loopback with the CRDs loaded, and points kubectl and helm at them.
// Its default namespace holds pods to the restricted Pod Security Standard.
func startAPIServer(t *testing.T) {
	t.Helper()
	need(t, "etcd", "kube-apiserver", "kubectl", "helm")
	dir := t.TempDir()
	etcd, peer, address := "http://"+freeAddress(t), "http://"+freeAddress(t), freeAddress(t)
	start(t, "etcd", "--data-dir", filepath.Join(dir, "etcd"), "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)

	host, port, _ := net.SplitHostPort(address)
	token, key := rand.Text(), write(t, "key.pem", signingKey(t))
	server := start(t, "kube-apiserver", "--etcd-servers", etcd, "--cert-dir", dir,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--token-auth-file", write(t, "tokens.csv", token+",test,test,system:masters"), "--authorization-mode", "RBAC",
		"--service-account-key-file", key, "--service-account-signing-key-file", key, "--service-account-issuer", "https://"+address,
		"--service-cluster-ip-range", "10.0.0.0/24")

	t.Setenv("KUBECACHEDIR", filepath.Join(dir, "cache"))
	t.Setenv("KUBECONFIG", write(t, "kubeconfig", fmt.Sprintf(`
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: default}}]
current-context: test`, address, filepath.Join(dir, "apiserver.crt"), token)))
	harness.Eventually(t, func() error {
		select {
		case <-server.Done():
			t.Fatalf("kube-apiserver exited:\n%s", server.Output())
		default:
		}
		_, err := try("kubectl", "label", "--overwrite", "namespace", "default", "pod-security.kubernetes.io/warn=restricted")
		return err
	})

	for module, files := range definitions {
		folder := at(documents(t, run(t, "go", "-C", dir, "mod", "download", "-json", module)), 0, "Dir").(string)
		for _, file := range files {
			run(t, "kubectl", "create", "--validate=false", "-f", filepath.Join(folder, file))
		}
	}
	run(t, "kubectl", "wait", "--for=condition=Established", "crd", "--all")
}

// strictly adds the flags that make kubectl fail on an unknown field or any warning.
func strictly(args ...string) []string {
	return append(args, "--validate=strict", "--warnings-as-errors")
}

func start(t *testing.T, program string, args ...string) *gateway.Process {
	t.Helper()
	process, err := gateway.Start(program, args, nil, nil)
	harness.Must(t, err)
	t.Cleanup(process.Stop)
	return process
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := gateway.FreeAddress()
	harness.Must(t, err)
	return address
}

func signingKey(t *testing.T) string {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Must(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	harness.Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}
