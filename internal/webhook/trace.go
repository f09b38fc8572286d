package webhook

import (
	"net/http"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"orderflow/internal/telemetry"
)

// do sends the request as part of the trace that its context is in, if any.
// Of the URL a span gets only the host, since the rest may hold a token.
func (c *Client) do(request *http.Request) (response *http.Response, err error) {
	ctx := request.Context()
	if trace.SpanFromContext(ctx).IsRecording() {
		var span trace.Span
		ctx, span = telemetry.Start(ctx, request.Method, trace.SpanKindClient, time.Now(),
			attribute.String("http.request.method", request.Method), attribute.String("server.address", request.URL.Hostname()))
		defer func() { endSpan(span, response) }()
	}
	if parent := telemetry.TraceParent(ctx); parent != "" {
		request.Header.Set(telemetry.TraceHeader, parent)
	}
	return c.http.Do(request)
}

func endSpan(span trace.Span, response *http.Response) {
	defer span.End()
	if response == nil {
		telemetry.Fail(span, "unreachable")
		return
	}
	span.SetAttributes(attribute.Int("http.response.status_code", response.StatusCode))
	if !accepted(response) {
		telemetry.Fail(span, strconv.Itoa(response.StatusCode))
	}
}
