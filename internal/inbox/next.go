package inbox

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/service"
)

// next moves the event that should run now to the front of those that wait, and
// returns it complete. If there is none it holds the order and reports false.
//
// With a sequence number, that is the one after the cursor. Without, it is
// whatever the order's state allows.
func (t *turn) next() (event.Received, bool) {
	if t.Hold.concernsFirst() {
		return t.mustRead(&t.Waiting[0])
	}
	if i := slices.IndexFunc(t.Waiting, func(w Waiting) bool { return w.Seq == t.Cursor+1 }); i >= 0 {
		t.moveToFront(i)
		return t.mustRead(&t.Waiting[0])
	}
	slices.SortStableFunc(t.Waiting, byUrgency)
	cause := ""
	for i := 0; i < len(t.Waiting) && t.Waiting[i].Seq == 0; {
		e, err := t.read(&t.Waiting[i], &t.Order)
		if _, conflict := errors.AsType[*order.ConflictError](err); conflict || errors.Is(err, order.ErrNotFound) {
			cause = cmp.Or(cause, fmt.Sprintf("%s is not allowed yet: %v", e.Type, err))
			if t.over(e.Key()) { // the same step came with a sequence number meanwhile
				t.Waiting, cause = slices.Delete(t.Waiting, i, i+1), ""
				t.count(statDuplicates, 1)
			} else {
				i++
			}
			continue
		}
		if err == nil {
			t.moveToFront(i)
			return e, true
		}
		t.buried = t.bury(t.Waiting[i].Message, err)
		t.Waiting = slices.Delete(t.Waiting, i, i+1)
	}
	if len(t.Waiting) == 0 {
		t.Hold = Hold{}
	} else {
		t.hold(Early, cmp.Or(cause, fmt.Sprintf("event %d has not arrived", t.Cursor+1)))
	}
	return event.Received{}, false
}

// concernsFirst reports whether the first waiting event has been chosen, and
// stays so: it has failed, or its call may have been made.
func (h *Hold) concernsFirst() bool { return h.Reason != "" && h.Reason != Early && h.Reason != Woken }

// mustRead parks the order if an event that was read once no longer can be, as
// after a change of settings.
func (t *turn) mustRead(w *Waiting) (event.Received, bool) {
	e, err := t.read(w, &t.Order)
	if err != nil {
		t.fail(service.Refuse(err))
	}
	return e, err == nil
}

func (r *Record) moveToFront(i int) {
	chosen := r.Waiting[i]
	copy(r.Waiting[1:i+1], r.Waiting[:i])
	r.Waiting[0] = chosen
}

// byUrgency puts plain-form events first, in the order of an order's life, so
// that "received" or a full refund does not shut out a package that waits too.
func byUrgency(a, b Waiting) int {
	stage := func(w Waiting) uint { return uint(slices.Index(event.Types, w.Key.Type)) } // unknown types come last
	return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(stage(a), stage(b)))
}

// over reports whether an event of a known type with this key has a receipt.
func (r *Record) over(key event.Key) bool {
	return key.Type.Known() && slices.ContainsFunc(r.Receipts, func(receipt Receipt) bool { return receipt.took(key) })
}
