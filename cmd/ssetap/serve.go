package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ssetap/ssetap/extproc"
	"github.com/ssetap/ssetap/internal/cli"
	"github.com/ssetap/ssetap/internal/tap/server"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/metrics"
	"github.com/ssetap/ssetap/sse/record"
)

type serveCommand struct {
	Listen        string `env:"SSETAP_LISTEN" default:"127.0.0.1:9702" help:"Where Envoy calls the tap: HOST:PORT or unix:PATH."`
	MetricsListen string `env:"SSETAP_METRICS_LISTEN" default:"127.0.0.1:9703" help:"Where to serve /metrics, /-/healthy and /-/ready."`
	DebugListen   string `env:"SSETAP_DEBUG_LISTEN" placeholder:"ADDRESS" help:"Where to serve the live page and pprof. Off by default."`
	Records       string `env:"SSETAP_RECORDS" placeholder:"FILE" help:"Append one JSON line for each request to this file, or - for the standard output. SIGHUP reopens the file."`

	Label         []string      `env:"SSETAP_LABEL" placeholder:"NAME=SOURCE:KEY" help:"Add a label from request:HEADER, response:HEADER or attribute:ATTRIBUTE. Repeatable."`
	Field         []string      `env:"SSETAP_FIELD" placeholder:"NAME=SOURCE:KEY" help:"Like --label, but only for records and spans, so any number of values is fine. Repeatable."`
	SLO           []string      `env:"SSETAP_SLO" name:"slo" placeholder:"[SCOPE:]LIMIT=TIME" help:"Judge each request by a limit on first_output, gap, time_per_output_token or duration. A scope is a route, or model=PATTERN. Repeatable."`
	SkipHeader    []string      `env:"SSETAP_SKIP_HEADER" placeholder:"HEADER" help:"Leave requests with this header unobserved. Repeatable."`
	StallAfter    time.Duration `env:"SSETAP_STALL_AFTER" default:"10s" help:"The silence that counts as a stall; 0 turns stalls off."`
	GenaiProvider string        `env:"SSETAP_GENAI_PROVIDER" placeholder:"NAME" help:"Add the gen_ai metrics, with this gen_ai.provider.name."`

	Buffered     bool            `env:"SSETAP_BUFFERED" default:"true" negatable:"" help:"Read a model's answers that do not stream."`
	IgnoreDefect []record.Defect `env:"SSETAP_IGNORE_DEFECT" placeholder:"KIND" help:"Leave this defect out of records, metrics and verdicts. Repeatable."`

	MaxStreams      int           `env:"SSETAP_MAX_STREAMS" group:"Limits" default:"20000" help:"Requests observed at once."`
	MaxHeldBytes    units.Size    `env:"SSETAP_MAX_HELD_BYTES" group:"Limits" default:"256MiB" help:"Memory for unfinished frames and decompression, over all streams."`
	MaxFrameBytes   units.Size    `env:"SSETAP_MAX_FRAME_BYTES" group:"Limits" default:"16MiB" help:"The largest frame that is read whole."`
	MaxBodyRate     units.Size    `env:"SSETAP_MAX_BODY_RATE" group:"Limits" default:"32MiB" help:"Body bytes a second, over all streams, past which the fastest are let go."`
	MaxLabelSets    int           `env:"SSETAP_MAX_LABEL_SETS" group:"Limits" default:"5000" help:"Label sets, past which new ones become __overflow__."`
	MaxLabelValues  int           `env:"SSETAP_MAX_LABEL_VALUES" group:"Limits" placeholder:"N" help:"Values of any one label, past which new ones become __overflow__. Half of --max-label-sets by default."`
	MaxModels       int           `env:"SSETAP_MAX_MODELS" group:"Limits" default:"100" help:"Values of the labels model and request_model, past which new ones become __overflow__."`
	LabelTTL        time.Duration `env:"SSETAP_LABEL_TTL" group:"Limits" default:"1h" help:"How long an unused label set stays."`
	DrainTimeout    time.Duration `env:"SSETAP_DRAIN_TIMEOUT" group:"Limits" default:"0s" help:"How long open requests are still observed after a signal, while new ones go to another tap."`
	ShutdownTimeout time.Duration `env:"SSETAP_SHUTDOWN_TIMEOUT" group:"Limits" default:"5s" help:"The time to release streams and flush telemetry after a signal."`

	TLSCert     string `env:"SSETAP_TLS_CERT" group:"TLS" placeholder:"FILE" help:"Serve gRPC over TLS with this PEM certificate chain."`
	TLSKey      string `env:"SSETAP_TLS_KEY" group:"TLS" placeholder:"FILE" help:"Its PEM private key."`
	TLSClientCA string `env:"SSETAP_TLS_CLIENT_CA" name:"tls-client-ca" group:"TLS" placeholder:"FILE" help:"Require client certificates that these PEM authorities signed."`
}

// Validate refuses values that parse but make no sense.
func (cmd *serveCommand) Validate() error {
	for _, limit := range []struct {
		flag  string
		value int64
	}{
		{"max-streams", int64(cmd.MaxStreams)}, {"max-label-sets", int64(cmd.MaxLabelSets)},
		{"max-models", int64(cmd.MaxModels)},
		{"label-ttl", int64(cmd.LabelTTL)}, {"shutdown-timeout", int64(cmd.ShutdownTimeout)},
	} {
		if limit.value <= 0 {
			return fmt.Errorf("--%s must be more than 0", limit.flag)
		}
	}
	switch {
	case cmd.MaxLabelValues < 0:
		return errors.New("--max-label-values must not be negative")
	case cmd.StallAfter < 0:
		return errors.New("--stall-after must not be negative")
	case cmd.DrainTimeout < 0:
		return errors.New("--drain-timeout must not be negative")
	case (cmd.TLSCert == "") != (cmd.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together")
	case cmd.TLSClientCA != "" && cmd.TLSCert == "":
		return errors.New("--tls-client-ca needs --tls-cert and --tls-key")
	}
	for i, header := range cmd.SkipHeader {
		cmd.SkipHeader[i] = strings.ToLower(strings.TrimSpace(header))
		if strings.ContainsAny(cmd.SkipHeader[i], ":= ") {
			return fmt.Errorf("--skip-header %q: give a header's name, with no value", header)
		}
	}
	return validateDefects(cmd.IgnoreDefect)
}

func (cmd *serveCommand) Run(ctx context.Context, c console) error {
	observing, err := cmd.extprocConfig()
	if err != nil {
		return err
	}
	return server.Run(ctx, server.Config{
		Listen:          cmd.Listen,
		MetricsListen:   cmd.MetricsListen,
		DebugListen:     cmd.DebugListen,
		Records:         cmd.Records,
		TLS:             server.TLSFiles{Cert: cmd.TLSCert, Key: cmd.TLSKey, ClientCA: cmd.TLSClientCA},
		DrainTimeout:    cmd.DrainTimeout,
		ShutdownTimeout: cmd.ShutdownTimeout,
		Stdout:          c.out,
		Stderr:          c.log,
		Extproc:         observing,
		Metrics: metrics.Config{
			Version:        cli.Version(),
			MaxLabelSets:   cmd.MaxLabelSets,
			MaxLabelValues: cmd.MaxLabelValues,
			MaxModels:      cmd.MaxModels,
			LabelTTL:       cmd.LabelTTL,
			GenAIProvider:  cmd.GenaiProvider,
		},
	})
}

func (cmd *serveCommand) extprocConfig() (extproc.Config, error) {
	labels, labelsErr := extproc.ParseLabels(cmd.Label...)
	fields, fieldsErr := extproc.ParseFields(cmd.Field...)
	objectives, objectivesErr := record.ParseObjectives(cmd.SLO...)
	return extproc.Config{
		Labels:        labels,
		Fields:        fields,
		Objectives:    objectives,
		SkipHeaders:   cmd.SkipHeader,
		NoBuffered:    !cmd.Buffered,
		IgnoreDefects: cmd.IgnoreDefect,
		StallAfter:    cmd.StallAfter,
		MaxStreams:    cmd.MaxStreams,
		MaxFrameBytes: int(cmd.MaxFrameBytes),
		MaxHeldBytes:  int64(cmd.MaxHeldBytes),
		MaxBodyRate:   int64(cmd.MaxBodyRate),
	}, cmp.Or(labelsErr, fieldsErr, objectivesErr)
}
