// Package otellog sends what OpenTelemetry's SDK has to say to a program's log.
package otellog

import (
	"log/slog"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
)

// Use sets the SDK's logger and error handler, where alone it tells of OTEL_* variables that it cannot use. They are
// global, so a command calls this and a library does not.
func Use(log *slog.Logger) {
	otel.SetLogger(logr.FromSlogHandler(log.Handler()))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		log.Warn("OpenTelemetry's SDK met an error; check the OTEL_* variables", "error", err)
	}))
}
