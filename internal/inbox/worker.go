package inbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/pace"
)

// leaseSlack is how much longer than its timeout a call's lease lasts. It
// covers the wait for the rate limit and the two writes around the call.
const leaseSlack = 5 * time.Second

// call is an outside call for which a worker holds the lease.
type call struct {
	orderID string
	eventID event.ID
	body    []byte
	extra   map[string]string
	lease   uint64
	// startBy is the last moment at which the call surely ends within the lease.
	startBy time.Time
}

// CallID returns the idempotency key of an event's call. It is the same on
// every attempt, and differs between services.
func CallID(env, service, orderID string, id event.ID) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %s", env, service, orderID, id))
	return fmt.Sprintf("msg_%x", sum[:16])
}

// prepareCall leases the order to this turn, or leaves it for another replica
// if this one is stopping.
func (t *turn) prepareCall(w *Waiting, extra map[string]string) {
	h, now := &t.Hold, t.tx.Now
	if h.Reason != Retrying {
		t.hold(Calling, "")
	}
	if t.stopping.Err() != nil {
		h.Lease, h.Due = 0, now
		return
	}
	h.Lease, h.Due = t.lease, now.Add(t.Webhook.Timeout+leaseSlack)
	t.call = &call{
		orderID: t.orderID, eventID: w.EventID, body: w.Message.Body, extra: extra,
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
	for c != nil {
		made, err := in.attempt(c)
		c = in.settle(c, made, err)
	}
}

// attempt makes the call. It reports false if there is no verdict to record,
// because the lease has grown too short or the replica is stopping.
func (in *Inbox) attempt(c *call) (made bool, err error) {
	body, err := event.ForWebhook(c.body, c.extra)
	if err != nil {
		return true, err
	}
	// The deadline comes first, so that it holds even if the process freezes next.
	ctx, cancel := context.WithDeadline(in.aborting, c.startBy.Add(in.Webhook.Timeout))
	defer cancel()
	if in.limiter.Wait(in.stopping) != nil || time.Now().After(c.startBy) {
		return false, nil
	}
	err = in.Caller.Call(ctx, CallID(in.db.Env, in.Service, c.orderID, c.eventID), body)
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
					t.answered = c.eventID
				}
				t.advance()
			}
		})[0]
	}
	if err := pace.Retry(in.aborting, write); err != nil {
		return nil
	}
	return t.report()
}
