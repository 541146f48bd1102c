package metrics

import (
	"fmt"
	"strings"
	"testing"
)

func TestOTLPVariables(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
	for variables, want := range map[string]string{
		"":                                       "metrics: traces:",
		endpoint:                                 "metrics:http/protobuf traces:http/protobuf",
		endpoint + "SDK_DISABLED=TRUE":           "metrics: traces:",
		endpoint + "TRACES_EXPORTER=none":        "metrics:http/protobuf traces:",
		endpoint + "METRICS_EXPORTER=prometheus": "metrics: traces:http/protobuf",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf": "metrics:grpc traces:http/protobuf",
		"TRACES_EXPORTER=otlp":                              "metrics: traces:http/protobuf",
		"EXPORTER_OTLP_METRICS_ENDPOINT=http://127.0.0.1:1": "metrics:http/protobuf traces:",
		"TRACES_EXPORTER=zipkin":                            `OTEL_TRACES_EXPORTER: the exporter "zipkin" is not supported`,
		endpoint + "EXPORTER_OTLP_PROTOCOL=http/json":       `OTEL_EXPORTER_OTLP_PROTOCOL: the protocol "http/json" is not supported`,
		"EXPORTER_OTLP_ENDPOINT=collector:4317":             "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL",
	} {
		t.Run(variables, func(t *testing.T) {
			for pair := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(pair, "=")
				t.Setenv("OTEL_"+name, value)
			}
			metrics, _ := protocolFor("METRICS")
			traces, err := protocolFor("TRACES")
			if got := fmt.Sprintf("metrics:%s traces:%s", metrics, traces); err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %s and %v, want %s", got, err, want)
			}
		})
	}
}
