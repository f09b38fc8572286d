package inbox

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"orderflow/internal/event"
	"orderflow/internal/telemetry"
)

// step is a span in waiting: a turn that is not stored must leave none.
type step struct {
	event  event.Event
	result result
}

// note keeps what became of an event for its span, if tracing is on.
func (t *turn) note(e *event.Event, r result) {
	if telemetry.Tracing() {
		t.steps = append(t.steps, step{*e, r})
	}
}

// observe adds a stored turn to the batch's counts, and makes its spans.
func (t *turn) observe(batch *counts) {
	batch.add(&t.counts)
	if t.buried != nil {
		batch.events[resultDead]++
	}
	if t.failure != nil {
		batch.events[t.failureResult()]++
	}
	for i := range t.steps {
		s := &t.steps[i]
		_, span := t.startProcess(context.Background(), &s.event, t.tx.Began)
		span.SetAttributes(attribute.String("orderflow.outcome", s.result.String()))
		if s.result == resultRetried || s.result == resultParked {
			telemetry.Fail(span, "handler")
		}
		span.End()
	}
}

// observedCall makes a call within its event's trace. Each attempt is a process
// span of its own, so the turns around a call make none for its event.
func (in *Inbox) observedCall(ctx context.Context, c *call, body []byte) (err error) {
	began := time.Now()
	if telemetry.Tracing() {
		var span trace.Span
		ctx, span = in.startProcess(ctx, &c.event.Event, began)
		defer func() { endCall(span, err) }()
	} else {
		ctx = telemetry.Continue(ctx, c.event.TraceParent)
	}
	err = in.Caller.Call(ctx, CallID(in.db.Env, in.Service, c.orderID, c.event.ID, c.event.Key()), body)
	in.meter.called(time.Since(began), err)
	return err
}

func endCall(span trace.Span, verdict error) {
	if verdict == nil {
		span.SetAttributes(attribute.String("orderflow.outcome", Called.String()))
	} else {
		telemetry.Fail(span, failureNames[failureOf(verdict).Kind])
	}
	span.End()
}

func (in *Inbox) startProcess(ctx context.Context, e *event.Event, began time.Time) (context.Context, trace.Span) {
	layout := in.db.Layout()
	ctx, span := telemetry.Process.Start(ctx, layout.Topic(), e, began)
	span.SetAttributes(attribute.String("messaging.consumer.group.name", layout.Group(in.db.Env, in.Service, layout.Topic())))
	return ctx, span
}
