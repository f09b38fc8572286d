package api

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"orderflow/internal/telemetry"
)

// observed times a route's requests, and gives each a span while tracing is on.
func observed(pattern string, next http.HandlerFunc) http.HandlerFunc {
	duration := requestTime.WithLabelValues(pattern)
	method, route, _ := strings.Cut(pattern, " ")
	return func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		if telemetry.Tracing() {
			ctx, span := telemetry.Start(telemetry.Continue(r.Context(), traceParent(r)), pattern, trace.SpanKindServer, began,
				attribute.String("http.request.method", method), attribute.String("http.route", route))
			defer span.End()
			w, r = tracedWriter{w, span}, r.WithContext(ctx)
		}
		next(w, r)
		duration.Observe(time.Since(began).Seconds())
	}
}

type tracedWriter struct {
	http.ResponseWriter

	span trace.Span
}

func (w tracedWriter) WriteHeader(status int) {
	w.span.SetAttributes(attribute.Int("http.response.status_code", status))
	if status >= http.StatusInternalServerError {
		telemetry.Fail(w.span, strconv.Itoa(status))
	}
	w.ResponseWriter.WriteHeader(status)
}

// traceParent names the request's own span or, without one, the caller's. It
// ignores an invalid header, as W3C Trace Context asks.
func traceParent(r *http.Request) string {
	if own := telemetry.TraceParent(r.Context()); own != "" {
		return own
	}
	return telemetry.TraceParent(telemetry.Continue(r.Context(), r.Header.Get(telemetry.TraceHeader)))
}
