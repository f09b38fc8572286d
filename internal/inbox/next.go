package inbox

import (
	"fmt"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/service"
)

// next moves the event after the cursor to the front of those that wait, and returns
// it. If it has not arrived or cannot be read, next holds the order and reports false.
func (t *turn) next() (event.Received, bool) {
	if !t.Hold.concernsFirst() {
		i := slices.IndexFunc(t.Waiting, func(w Waiting) bool { return w.Seq == t.Cursor+1 })
		if i < 0 {
			slices.SortStableFunc(t.Waiting, func(a, b Waiting) int { return a.Seq - b.Seq })
			t.hold(Early, fmt.Sprintf("event %d has not arrived", t.Cursor+1))
			return event.Received{}, false
		}
		t.moveToFront(i)
	}
	e, err := t.read(&t.Waiting[0])
	if err != nil { // it was read once, by another build
		t.fail(service.Refuse(err))
	}
	return e, err == nil
}

// concernsFirst reports whether the first waiting event has been chosen, and
// stays so: it has failed, or its call may have been made.
func (h *Hold) concernsFirst() bool { return h.Reason != "" && h.Reason != Early && h.Reason != Woken }

func (r *Record) moveToFront(i int) {
	chosen := r.Waiting[i]
	copy(r.Waiting[1:i+1], r.Waiting[:i])
	r.Waiting[0] = chosen
}
