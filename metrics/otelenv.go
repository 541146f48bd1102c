package metrics

import (
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
)

// protocol is how one signal is exported.
type protocol string

const (
	off      protocol = ""
	overGRPC protocol = "grpc"
	overHTTP protocol = "http/protobuf"
)

// protocolFor reads the variables that the SDK leaves to its caller. The signal is METRICS or TRACES. As
// OpenTelemetry's specification asks, a value that is not known gets a warning and is then as good as unset.
func protocolFor(signal string, log *slog.Logger) protocol {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") {
		return off
	}
	endpointName, endpoint := otlpVariable(signal, "ENDPOINT")
	exporters := knownExporters(signal, log)
	isWanted := slices.Contains(exporters, "otlp") || len(exporters) == 0 && endpoint != ""
	if !isWanted {
		return off
	}
	// The SDK would pass over a bad endpoint, and send to localhost. The value may hold a password.
	if endpoint != "" && !isURL(endpoint) {
		log.Warn(endpointName+" must be a URL, such as http://collector:4318; nothing is sent", "signal", signal)
		return off
	}
	name, value := otlpVariable(signal, "PROTOCOL")
	switch protocol(strings.ToLower(value)) {
	case overGRPC:
		return overGRPC
	case overHTTP, "":
	default:
		log.Warn(name+" must be grpc or http/protobuf; using http/protobuf", "value", value, "signal", signal)
	}
	return overHTTP
}

func knownExporters(signal string, log *slog.Logger) []string {
	variableName := "OTEL_" + signal + "_EXPORTER"
	var known []string
	for name := range strings.SplitSeq(strings.ToLower(variable(variableName)), ",") {
		name = strings.TrimSpace(name)
		switch {
		case name == "":
		case name == "otlp", name == "none", name == "prometheus" && signal == "METRICS": // /metrics is always served.
			known = append(known, name)
		default:
			log.Warn(variableName+" must be otlp or none; ignoring the exporter", "exporter", name)
		}
	}
	return known
}

func isURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Host != "" || u.Scheme == "unix")
}

// otlpVariable returns the signal's own setting, else the general one.
func otlpVariable(signal, setting string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_" + signal + "_" + setting
	if variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, variable(name)
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }
