package outbox

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"orderflow/internal/event"
	"orderflow/internal/telemetry"
)

var published = prometheus.NewCounter(prometheus.CounterOpts{
	Name: "orderflow_events_published_total", Help: "Events that the broker has stored, those sent again included.",
})

// Metrics returns the relay's metrics.
func Metrics() []prometheus.Collector { return []prometheus.Collector{published} }

// traceCreated runs after the write, because a command may be tried several
// times before one try is stored.
func (o *Orders) traceCreated(results []Result, began time.Time) {
	if !telemetry.Tracing() {
		return
	}
	for i := range results {
		if r := &results[i]; r.Err == nil && !r.Duplicate && r.Event.TraceParent != "" {
			_, span := telemetry.Create.Start(context.Background(), o.db.Layout().Topic(), &r.Event, began)
			span.End()
		}
	}
}

// observeSend counts a batch, and gives each of its events a span in its own trace.
func (r *Relay) observeSend(ctx context.Context, topic string, messages []event.Message, began time.Time, failure error) {
	if failure == nil {
		published.Add(float64(len(messages)))
	}
	if !telemetry.Tracing() {
		return
	}
	for _, m := range messages {
		if e, err := (event.Decoder{Env: r.DB.Env}).Decode(m); err == nil && e.TraceParent != "" {
			_, span := telemetry.Send.Start(ctx, topic, &e.Event, began)
			if failure != nil {
				telemetry.Fail(span, "unavailable")
			}
			span.End()
		}
	}
}
