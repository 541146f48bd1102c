package metrics

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// protocol is how one signal is exported.
type protocol string

const (
	off      protocol = ""
	overGRPC protocol = "grpc"
	overHTTP protocol = "http/protobuf"
)

// protocolFor reads the variables that the SDK leaves to its caller. The signal is METRICS or TRACES.
func protocolFor(signal string) (protocol, error) {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") {
		return off, nil
	}
	endpointName, endpoint := otlpVariable(signal, "ENDPOINT")
	exportersName := "OTEL_" + signal + "_EXPORTER"
	exporters := strings.ToLower(variable(exportersName))
	wanted := exporters == "" && endpoint != ""
	for name := range strings.SplitSeq(exporters, ",") {
		switch name = strings.TrimSpace(name); {
		case name == "otlp":
			wanted = true
		case name == "", name == "none", name == "prometheus" && signal == "METRICS": // /metrics is always served.
		default:
			return off, fmt.Errorf("%s: the exporter %q is not supported; use otlp or none", exportersName, name)
		}
	}
	if !wanted {
		return off, nil
	}
	// The SDK would pass over a bad endpoint, and send to localhost. The value may hold a password.
	if u, err := url.Parse(endpoint); endpoint != "" && (err != nil || u.Host == "" && u.Scheme != "unix") {
		return off, fmt.Errorf("%s must be a URL, such as http://collector:4318", endpointName)
	}
	name, value := otlpVariable(signal, "PROTOCOL")
	p := cmp.Or(protocol(strings.ToLower(value)), overHTTP)
	if p != overGRPC && p != overHTTP {
		return off, fmt.Errorf("%s: the protocol %q is not supported; use grpc or http/protobuf", name, value)
	}
	return p, nil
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
