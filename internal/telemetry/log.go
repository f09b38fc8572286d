// Package telemetry lets a process say how it is: logs, readiness, metrics and traces.
package telemetry

import (
	"io"
	"log/slog"

	"orderflow/internal/config"
)

// NewLogger returns a logger that writes to w as the settings say.
func NewLogger(w io.Writer, settings config.Log) *slog.Logger {
	options := &slog.HandlerOptions{Level: settings.Level}
	if settings.Format == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
