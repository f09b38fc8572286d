package inbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/pace"
)

// leaseSlack is how much longer than its timeout a call's lease lasts. It
// covers the two writes around the call.
const leaseSlack = 5 * time.Second

// call is an outside call for which a worker holds the lease.
type call struct {
	orderID string
	event   event.Received
	body    []byte
	extra   map[string]string
	lease   uint64
	// startBy is the last moment at which the call surely ends within the lease.
	startBy time.Time
}

// CallID returns the idempotency key of an event's call. It is the same on
// every attempt, and differs between services.
func CallID(env, service, orderID string, id event.ID, key event.Key) string {
	sum := sha256.Sum256([]byte(strings.Join([]string{env, service, orderID, string(id), string(key.Type), key.Ref}, "\x00")))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// prepareCall leases the order to this turn, or leaves it for another replica
// if this one is stopping or paused.
func (t *turn) prepareCall(e event.Received, extra map[string]string) {
	h, now := &t.Hold, t.tx.Now
	if h.Reason != Retrying {
		t.hold(Calling, "")
	}
	if t.stopping.Err() != nil || t.gate.halted() {
		h.Lease, h.Due = 0, now
		return
	}
	h.Lease, h.Due = t.lease, now.Add(t.Webhook.Timeout+leaseSlack)
	t.call = &call{
		orderID: t.orderID, event: e, body: t.Waiting[0].Message.Body, extra: extra,
		lease: t.lease, startBy: t.tx.Began.Add(leaseSlack - time.Second),
	}
}

// work makes an order's calls, one after another, for as long as it keeps the
// lease. It holds a place in the gate.
func (in *Inbox) work(c *call) {
	orderID, lease := c.orderID, c.lease
	in.calling.Store(orderID, lease)
	defer in.gate.leave(1)
	defer in.calling.CompareAndDelete(orderID, lease)
	leaveLine := sync.OnceFunc(func() { in.gate.leaveLine(1) })
	defer leaveLine()

	var booked time.Time
	var history order.Order
	for c != nil {
		body, verdict := in.bodyOf(c, &history)
		made := verdict != nil && in.stopping.Err() == nil // a body that cannot be built counts as a failed call
		if verdict == nil {
			// A long wait is cut short to renew the lease, and then goes on.
			if end, ok := in.limits.await(in.stopping, c.startBy, &booked); ok {
				leaveLine()
				made, verdict = in.attempt(c, body)
				end()
			}
		}
		c = in.settle(c, made, verdict)
		if made {
			booked = time.Time{}
		}
	}
}

// bodyOf returns what the webhook gets.
func (in *Inbox) bodyOf(c *call, history *order.Order) ([]byte, error) {
	snapshot, err := in.snapshot(c, history)
	if err != nil {
		return nil, err
	}
	return event.ForWebhook(c.body, event.Call{Order: snapshot, Fields: c.extra, Omit: in.omit})
}

// attempt makes the call. It reports false if there is no verdict to record,
// because the lease has grown too short or the replica is stopping or paused.
func (in *Inbox) attempt(c *call, body []byte) (made bool, err error) {
	// The deadline comes first, so that it holds even if the process freezes next.
	ctx, cancel := context.WithDeadline(in.aborting, c.startBy.Add(in.Webhook.Timeout))
	defer cancel()
	if in.stopping.Err() != nil || in.gate.halted() || time.Now().After(c.startBy) {
		return false, nil
	}
	err = in.observedCall(ctx, c, body)
	return err == nil || in.aborting.Err() == nil, err
}

// settle records an attempt and returns the order's next call, if there is one.
// It waits out a Redis outage, since giving up would mean calling again.
func (in *Inbox) settle(c *call, made bool, verdict error) *call {
	var t turn
	write := func() error {
		return in.update([]string{c.orderID}, func(_ int, e edit) {
			t = turn{Inbox: in, edit: e, lease: c.lease}
			switch {
			case t.Hold.Lease != c.lease: // another replica has taken over
			case made && verdict != nil:
				t.fail(verdict)
			default:
				if made {
					t.answered = c.event.Key()
				}
				// It is no longer first if this write is a repeat of one whose reply was lost.
				if first := &t.Waiting[0]; first.Seq == c.event.Seq {
					first.decoded = &c.event
				}
				t.advance()
			}
		})[0]
	}
	if err := pace.Retry(in.aborting, write); err != nil {
		return nil
	}
	var did counts
	next := t.report(&did)
	in.meter.add(&did)
	return next
}
