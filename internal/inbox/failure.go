package inbox

import (
	"errors"
	"math/rand/v2"
	"time"

	"orderflow/internal/config"
	"orderflow/internal/service"
)

// fail decides the fate of an order whose first waiting event has failed.
//
// A failure says little by itself: the order may be bad, or everything may be
// down. It is held against the order only when other orders do succeed.
func (t *turn) fail(err error) {
	failure := failureOf(err)
	h, now := &t.Hold, t.tx.Now
	singledOut := h.Failures > 0 && t.gate.worksSince(h.FailedAt)
	// An order that fails while others succeed is no sign of an outage.
	outage := !singledOut && t.gate.failed(t.orderID, now, err)

	if failure.Kind == service.Uncertain && (singledOut || h.Failures == 0 && !outage) {
		h.Strikes++
	}
	h.Failures++
	h.FailedAt, h.Cause, h.Detail = now, err.Error(), failure.Detail

	if failure.Kind == service.Permanent && !outage || h.Strikes >= t.Consumer.Retry.Attempts {
		h.become(Parked, now)
	} else {
		h.become(Retrying, now)
		h.Due = now.Add(max(backOff(t.Consumer.Retry, h.Failures), failure.RetryAfter))
	}
	t.failure = new(*h)
}

func failureOf(err error) service.Failure {
	if failure, ok := errors.AsType[*service.Failure](err); ok {
		return *failure
	}
	return service.Failure{Kind: service.Uncertain}
}

// backOff doubles with each failure, and adds up to a fifth so that orders
// which failed together do not return together.
func backOff(retry config.Retry, failures int) time.Duration {
	wait := retry.First
	for i := 1; i < failures && wait < retry.Max; i++ {
		wait *= 2
	}
	wait = min(wait, retry.Max)
	return wait + rand.N(wait/5+1)
}
