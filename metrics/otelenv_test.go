package metrics

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"

	"github.com/ssetap/ssetap/internal/telemetry/otellog"
)

func setOTELVariables(t *testing.T, variables string) {
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv("OTEL_"+name, value)
	}
}

func TestOTLPVariables(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:1 "
	const both, neither = "metrics:http/protobuf traces:http/protobuf", "metrics: traces:"
	for _, c := range []struct{ variables, want, warning string }{
		{"", neither, ""},
		{endpoint, both, ""},
		{endpoint + "SDK_DISABLED=TRUE", neither, ""},
		{endpoint + "TRACES_EXPORTER=none", "metrics:http/protobuf traces:", ""},
		{endpoint + "METRICS_EXPORTER=prometheus", "metrics: traces:http/protobuf", ""},
		{endpoint + "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf", "metrics:grpc traces:http/protobuf", ""},
		{"TRACES_EXPORTER=otlp", "metrics: traces:http/protobuf", ""},
		{"EXPORTER_OTLP_METRICS_ENDPOINT=http://127.0.0.1:1", "metrics:http/protobuf traces:", ""},
		{"TRACES_EXPORTER=zipkin", neither, "OTEL_TRACES_EXPORTER must be otlp or none"},
		{"TRACES_EXPORTER=console,otlp", "metrics: traces:http/protobuf", "exporter=console"},
		{endpoint + "EXPORTER_OTLP_PROTOCOL=http/json", both, "OTEL_EXPORTER_OTLP_PROTOCOL must be grpc or http/protobuf"},
		{"EXPORTER_OTLP_ENDPOINT=user:SECRET@collector:4317", neither, "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL"},
	} {
		t.Run(c.variables, func(t *testing.T) {
			setOTELVariables(t, c.variables)
			var logged strings.Builder
			log := slog.New(slog.NewTextHandler(&logged, nil))
			if got := fmt.Sprintf("metrics:%s traces:%s", protocolFor("METRICS", log), protocolFor("TRACES", log)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			text := logged.String()
			if !strings.Contains(text, c.warning) || (text == "") != (c.warning == "") || strings.Contains(text, "SECRET") {
				t.Errorf("the log is %q, want %q", text, c.warning)
			}
		})
	}
}

func TestTheProgramKeepsItsErrorHandler(t *testing.T) {
	setOTELVariables(t, "EXPORTER_OTLP_TRACES_ENDPOINT=http://127.0.0.1:1 RESOURCE_ATTRIBUTES=broken TRACES_SAMPLER=xray")
	var sinks, programs strings.Builder
	otellog.Use(slog.New(slog.NewTextHandler(&programs, nil)))
	defer otellog.Use(slog.New(slog.DiscardHandler))
	s, err := New(t.Context(), Config{Log: slog.New(slog.NewTextHandler(&sinks, nil))})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close(t.Context())
	otel.Handle(errors.New("the program's own"))
	if text := programs.String(); !strings.Contains(text, "unsupported sampler") || !strings.Contains(text, "the program's own") {
		t.Errorf("the program's log is %q", text)
	}
	if text := sinks.String(); s.reporter.tracer == nil || !strings.Contains(text, "OTEL_RESOURCE_ATTRIBUTES") {
		t.Errorf("the tracer is %v, and the log %q", s.reporter.tracer, text)
	}
}
