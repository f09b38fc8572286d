package order

import "orderflow/internal/event"

// Trim drops the personal data and the traces from the history. The state, the
// goods and the money stay, so the order's life can go on.
func (o *Order) Trim() {
	keepMetadata := o.hasWorkLeft() // it may hold the address to ship to, or the account to pay back
	for i := range o.History {
		e := &o.History[i]
		e.TraceParent = ""
		for _, f := range fields {
			if f.personal {
				f.value.clear(e)
			}
		}
		if !keepMetadata {
			e.Data.DropMetadata()
			e.Source = e.Source.WithoutUnread()
		}
	}
	o.Trimmed = len(o.History)
}

// hasWorkLeft reports whether goods are still to be shipped, or money is owed either way.
func (o *Order) hasWorkLeft() bool {
	s := &o.State
	unlistedGoods := !s.Itemized && (s.Status == Created || s.Status == Paid)
	return unlistedGoods || len(s.ToShip()) > 0 || s.PaymentDue || o.Owed() > 0
}

// Whole returns the events that have not been trimmed.
func (o *Order) Whole() []event.Event { return o.Events()[o.Trimmed:] }

// Deliverable returns the whole history, for a service that may lack any of it.
// What has been trimmed is too old to tell anyone of, so it is marked as backfill.
func (o *Order) Deliverable() []event.Event {
	events := o.Events()
	for i := range o.Trimmed {
		events[i].Backfill = true
	}
	return events
}
