package inbox

import (
	"fmt"
	"log/slog"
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
	answered event.ID

	call    *call
	failure *Hold
	buried  *DeadLetter
}

// advance runs the waiting events until none is left or one has to wait.
func (t *turn) advance() {
	for len(t.Waiting) > 0 && t.runFirst() {
	}
}

// runFirst runs the first waiting event and reports true, or holds the order.
func (t *turn) runFirst() bool {
	first := &t.Waiting[0]
	if first.Seq != t.Cursor+1 {
		t.hold(Early, fmt.Sprintf("event %d has not arrived", t.Cursor+1))
		return false
	}
	e, err := t.read(first)
	if err != nil {
		t.fail(service.Refuse(err))
		return false
	}
	if !e.Known() {
		t.hold(Unknown, fmt.Sprintf("this build does not know %s version %d", e.Type, e.Version))
		return false
	}
	out, err := t.Rules.Handle(t.Record.State, e.Event)
	if err != nil {
		t.fail(err)
		return false
	}
	outcome := Applied
	switch {
	case e.Time < t.Since:
		outcome, out.Messages = CaughtUp, nil
	case t.Caller == nil:
		t.succeed()
	case out.Call != nil && e.ID != t.answered:
		t.prepareCall(first, out.Call)
		return false
	case out.Call != nil:
		outcome = Called
		t.succeed()
	}
	t.apply(e.Event, out)
	t.finish(e.Event, outcome, t.Replica, t.tx.Now)
	return true
}

func (t *turn) hold(reason Reason, cause string) {
	t.Hold.become(reason, t.tx.Now)
	t.Hold.Cause = cause
}

func (e edit) apply(from event.Event, out service.Outcome) {
	e.State = out.State
	if len(out.Changes) > 0 {
		key := e.keys.Totals()
		for _, change := range out.Changes {
			e.tx.Add(key, totalField(change.Total), change.By)
		}
	}
	e.post(from, out.Messages)
	e.count(statHandled, 1)
}

// succeed notes, for every replica, that the service can work. For a service
// with a webhook only a call shows that.
func (t *turn) succeed() {
	if t.gate.succeeded(t.tx.Now) {
		t.tx.SetField(t.keys.Stats(), statLastSuccess, strconv.FormatInt(int64(t.tx.Now), 10))
	}
}

// report logs what a stored turn did, and returns the call that it has leased.
func (t *turn) report() *call {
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
