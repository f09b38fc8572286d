package telemetry

import (
	"context"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"orderflow/internal/event"
)

// TraceHeader carries the W3C Trace Context.
const TraceHeader = "Traceparent"

const traceField = "traceparent"

// tracer is nil while tracing is off.
var tracer atomic.Pointer[trace.Tracer]

// Tracing reports whether spans are made. Ask before preparing one, since even
// its attributes cost allocations.
func Tracing() bool { return tracer.Load() != nil }

// Start starts a span. It may be called only while Tracing.
func Start(ctx context.Context, name string, kind trace.SpanKind, began time.Time, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	return (*tracer.Load()).Start(ctx, name, trace.WithSpanKind(kind), trace.WithTimestamp(began), trace.WithAttributes(attributes...))
}

// Fail marks a span with a class of failure. An error's own text may hold
// personal data or a secret, so it stays out.
func Fail(span trace.Span, class string) {
	span.SetAttributes(attribute.String("error.type", class))
	span.SetStatus(codes.Error, "")
}

// Continue puts ctx into the trace that a traceparent names. It ignores an
// empty or malformed one, and works while tracing is off.
func Continue(ctx context.Context, traceParent string) context.Context {
	if traceParent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{traceField: traceParent})
}

// TraceParent names the span that ctx is in, or is empty.
func TraceParent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[traceField]
}

// Operation is a step of an event's way, as the messaging conventions name it.
type Operation string

// The steps, in order.
const (
	Create  Operation = "create"
	Send    Operation = "send"
	Process Operation = "process"
)

var spanKinds = map[Operation]trace.SpanKind{Create: trace.SpanKindProducer, Send: trace.SpanKindClient, Process: trace.SpanKindConsumer}

// Start starts the step's span, below the request that made the event. It may
// be called only while Tracing.
func (o Operation) Start(ctx context.Context, topic string, e *event.Event, began time.Time) (context.Context, trace.Span) {
	return Start(Continue(ctx, e.TraceParent), string(o)+" "+topic, spanKinds[o], began,
		attribute.String("messaging.system", "rocketmq"),
		attribute.String("messaging.operation.name", string(o)),
		attribute.String("messaging.operation.type", string(o)),
		attribute.String("messaging.destination.name", topic),
		attribute.String("messaging.message.id", string(e.ID)),
		attribute.String("messaging.rocketmq.message.group", e.Data.OrderID),
		attribute.String("messaging.rocketmq.message.tag", string(e.Type)),
	)
}
