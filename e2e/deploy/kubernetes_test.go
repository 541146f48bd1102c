package deploy

import (
	"net"
	"reflect"
	"strings"
	"testing"
)

const (
	image      = "--set=image.repository=registry.example.com/ssetap,image.tag=1234567"
	everything = `
autoscaling: {enabled: true}
podMonitor: {enabled: true, labels: {release: monitoring}}
rules: {enabled: true, labels: {release: monitoring}}
dashboard: {enabled: true}
tls: {secretName: tap, requireClientCertificate: true}
args: [--records=-, "--label=tenant=request:x-tenant"]
env: [{name: OTEL_SERVICE_NAME, value: tap}]
imagePullSecrets: [{name: pull}]
volumes: [{name: tls, secret: {secretName: tls}}]
volumeMounts: [{name: tls, mountPath: /tls}]
podAnnotations: {team: ml}
podLabels: {team: ml}
nodeSelector: {pool: gateways}
tolerations: [{key: gateways, operator: Exists}]
affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}}]}}
`
	envoyDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: envoy}
spec:
  selector: {matchLabels: {app: envoy}}
  template:
    metadata: {labels: {app: envoy}}
    spec:
      containers:
      - name: envoy
        image: envoy
        securityContext:
          {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}
`
)

var chart = example("kubernetes/chart")

func get(t *testing.T, name string) any {
	t.Helper()
	return documents(t, run(t, "kubectl", "get", "-o", "json", name))[0]
}

func TestAnAPIServerAccepts(t *testing.T) {
	startAPIServer(t)

	t.Run("the chart", func(t *testing.T) {
		run(t, "helm", "install", "ssetap", chart, image)
		deployment := get(t, "deployment/ssetap")
		expect(t, "2", deployment, "spec", "replicas")
		pod := at(deployment, "spec", "template")
		expect(t, "registry.example.com/ssetap:1234567", pod, "spec", "containers", 0, "image")
		expect(t, "map[memory:600Mi]", pod, "spec", "containers", 0, "resources", "limits")
		expect(t, "5", pod, "spec", "containers", 0, "lifecycle", "preStop", "sleep", "seconds")
		expect(t, "--drain-timeout=30s", pod, "spec", "containers", 0, "args", 3)
		expect(t, "50", pod, "spec", "terminationGracePeriodSeconds")
		if address := at(get(t, "service/ssetap"), "spec", "clusterIP").(string); net.ParseIP(address) == nil {
			t.Errorf("the taps do not share one address: the Service's is %q", address)
		}
		policy := at(get(t, "networkpolicy/ssetap"), "spec")
		expect(t, "grpc", policy, "ingress", 0, "ports", 0, "port")
		expect(t, "map[podSelector:map[]]", policy, "ingress", 0, "from", 0)

		run(t, "helm", "upgrade", "ssetap", chart, image, "--values", write(t, "values.yaml", everything))
		run(t, "kubectl", strictly("apply", "--server-side", "--dry-run=server", "-f",
			write(t, "manifest.yaml", run(t, "helm", "get", "manifest", "ssetap")))...)
		expect(t, "ssetap", get(t, "hpa/ssetap"), "spec", "scaleTargetRef", "name")
		monitor := get(t, "podmonitor/ssetap")
		expect(t, "monitoring", monitor, "metadata", "labels", "release")
		expect(t, at(monitor, "spec", "podMetricsEndpoints", 0, "port").(string), pod, "spec", "containers", 0, "ports", 1, "name")
		for _, selector := range []any{at(policy, "podSelector", "matchLabels"), at(monitor, "spec", "selector", "matchLabels"), at(get(t, "service/ssetap"), "spec", "selector")} {
			for label, value := range selector.(object) {
				expect(t, value.(string), pod, "metadata", "labels", label)
			}
		}
		if !reflect.DeepEqual(at(get(t, "prometheusrule/ssetap"), "spec"), documents(t, read(t, example("monitoring/alerts.yaml")))[0]) {
			t.Error("the PrometheusRule differs from alerts.yaml")
		}
		if at(get(t, "configmap/ssetap"), "data", "ssetap.json") != read(t, example("monitoring/dashboard.json")) {
			t.Error("the ConfigMap differs from dashboard.json")
		}
		run(t, "helm", "uninstall", "ssetap")
	})

	t.Run("the sidecar", func(t *testing.T) {
		run(t, "kubectl", strictly("create", "-f", write(t, "envoy.yaml", envoyDeployment), "-f", example("kubernetes/sidecar-monitor.yaml"))...)
		run(t, "kubectl", "patch", "--warnings-as-errors", "deployment", "envoy", "--patch-file", example("kubernetes/sidecar.yaml"))
		pod := at(get(t, "deployment/envoy"), "spec", "template", "spec")
		expect(t, "envoy", pod, "containers", 0, "name")
		expect(t, "Always", pod, "initContainers", 0, "restartPolicy")
		expect(t, "map[memory:600Mi]", pod, "initContainers", 0, "resources", "limits")
		port := at(get(t, "podmonitor/ssetap-sidecar"), "spec", "podMetricsEndpoints", 0, "port").(string)
		expect(t, port, pod, "initContainers", 0, "ports", 0, "name")
	})

	// Each is also spoiled, to show that the server does judge it.
	for file, spoil := range map[string][2]string{
		"envoy-gateway/policy.yaml":   {"requestTimeout: 0s", "requestTimeout: never"},
		"envoy-gateway/patch.yaml":    {"jsonPath:", "jasonPath:"},
		"envoy-ai-gateway/patch.yaml": {"jsonPath:", "jasonPath:"},
		"istio/envoy-filter.yaml":     {"INSERT_FIRST", "INSERT_LAST"},
	} {
		t.Run(file, func(t *testing.T) {
			run(t, "kubectl", strictly("create", "--dry-run=server", "-f", example(file))...)
			spoiled := write(t, "spoiled.yaml", strings.Replace(read(t, example(file)), spoil[0], spoil[1], 1))
			if _, err := try("kubectl", strictly("create", "--dry-run=server", "-f", spoiled)...); err == nil {
				t.Errorf("%s is accepted too", spoil[1])
			}
		})
	}
}

func TestTheChartNamesABadValue(t *testing.T) {
	need(t, "helm")
	run(t, "helm", "lint", "--strict", chart, image)
	for value, want := range map[string]string{
		"resources.limits.cpu=1":            "a throttled tap reports wrong times",
		"image.repository=":                 "no image is published",
		"image.tag=":                        "no image is published",
		"replicaCount=3":                    "replicaCount",
		"tls.requireClientCertificate=true": "needs tls.secretName",
		"networkPolicy.from=null":           "every pod could connect",
		"drainSeconds=-1":                   "drainSeconds",
	} {
		// The error begins with the command, which has the value in it.
		_, err := try("helm", "template", chart, image, "--set", value)
		if err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[1], want) {
			t.Errorf("%s: got %v, want an error with %q", value, err, want)
		}
	}
}

func TestAnAutoscalerAloneSetsTheReplicas(t *testing.T) {
	need(t, "helm")
	out := run(t, "helm", "template", "prod", chart, image, "--set=autoscaling.enabled=true", "--show-only=templates/deployment.yaml")
	expect(t, "prod-ssetap", documents(t, out), 0, "metadata", "name")
	expect(t, "<nil>", documents(t, out), 0, "spec", "replicas")
}
