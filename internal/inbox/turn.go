package inbox

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"

	"orderflow/internal/event"
	"orderflow/internal/service"
)

// turn is one replica's move on one record. It may be played several times
// before one play is stored, so what must happen once is left to report.
type turn struct {
	*Inbox
	edit

	// lease is the token under which this turn may start a call.
	lease uint64
	// answered is the event whose call has just succeeded.
	answered event.Key

	call    *call
	failure *Hold
	buried  *DeadLetter
	counts  counts
	steps   []step
}

// advance runs the waiting events until none is left or one has to wait.
func (t *turn) advance() {
	for len(t.Waiting) > 0 && t.runNext() {
	}
}

// runNext runs the next event and reports true, or holds the order.
func (t *turn) runNext() bool {
	e, ok := t.next()
	switch {
	case !ok:
		return false
	case t.ignores(e.Type):
		t.conclude(&e, Ignored)
		return true
	case !e.Known():
		t.hold(Unknown, fmt.Sprintf("this build does not know %s version %d", e.Type, e.Version))
		return false
	default:
		return t.run(e)
	}
}

func (in *Inbox) ignores(t event.Type) bool {
	return slices.ContainsFunc(in.IgnoreTypes, func(listed string) bool { return event.TypeOfTag(listed) == t })
}

func (t *turn) run(e event.Received) bool {
	out, err := t.Rules.Handle(t.Record.State, e.Event)
	if err != nil {
		t.fail(err)
		t.note(&e.Event, t.failureResult())
		return false
	}
	outcome := Applied
	switch {
	case e.Backfill || e.Time < t.Since:
		outcome, out.Messages = CaughtUp, nil
	case t.Caller == nil:
		t.succeed()
	case out.Call != nil && e.Key() != t.answered:
		t.prepareCall(e, out.Call)
		return false
	case out.Call != nil:
		outcome = Called
		t.succeed()
	}
	latency := max(0, t.tx.Now.Sub(e.Time))
	t.count(statLatency, int(latency.Milliseconds()))
	if outcome != CaughtUp {
		t.counts.tookEffect(latency)
	}
	t.apply(out)
	t.post(e.Event, out.Messages)
	t.conclude(&e, outcome)
	return true
}

func (t *turn) conclude(e *event.Received, outcome Outcome) {
	t.count(statHandled, 1)
	t.counts.events[outcome]++
	if outcome != Called { // its call has made the span
		t.note(&e.Event, result(outcome))
	}
	t.finish(outcome, t.Replica, t.tx.Now)
}

func (t *turn) hold(reason Reason, cause string) {
	t.Hold.become(reason, t.tx.Now)
	t.Hold.Cause = cause
}

func (e edit) apply(out service.Outcome) {
	e.State = out.State
	if len(out.Changes) > 0 {
		key := e.keys.Totals()
		for _, change := range out.Changes {
			e.tx.Add(key, totalField(change.Total), change.By)
		}
	}
}

// succeed notes, for every replica, that the service can work. For a service
// with a webhook only a call shows that.
func (t *turn) succeed() {
	if t.gate.succeeded(t.tx.Now) {
		t.tx.SetField(t.keys.Stats(), statLastSuccess, strconv.FormatInt(int64(t.tx.Now), 10))
	}
}

// report logs and counts what a stored turn did, and returns the call that it has leased.
func (t *turn) report(batch *counts) *call {
	t.observe(batch)
	if d := t.buried; d != nil {
		slog.Warn("kept a dead letter", "id", d.ID(), "cause", d.Cause)
	}
	if h := t.failure; h != nil && h.Reason == Parked {
		slog.Warn("parked an order", "order", t.orderID, "cause", h.Cause, "attempts", h.Failures)
	} else if h != nil {
		slog.Debug("will retry an order", "order", t.orderID, "cause", h.Cause, "attempts", h.Failures)
	}
	return t.call
}
