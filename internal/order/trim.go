package order

import (
	"slices"

	"orderflow/internal/event"
)

// Trim cuts the history down to what tells a repeated command from a new one.
// The state stays, so the order's life can go on.
func (o *Order) Trim() {
	for i := range o.History {
		e := &o.History[i]
		d := e.Data
		e.Data = event.Data{PayBy: d.PayBy, PackageID: d.PackageID, RefundID: d.RefundID, Amount: d.Amount}
		e.Seq, e.TraceParent = 0, ""
	}
	o.Trimmed = len(o.History)
	if !slices.Contains([]Status{Created, Paid, Shipped}, o.State.Status) {
		o.State.Unshipped = nil // it will ship nothing more
	}
}

// Whole returns the events that have not been trimmed.
func (o *Order) Whole() []event.Event { return o.History[o.Trimmed:] }

// Event returns the i-th event, with as much of its data as is left.
func (o *Order) Event(i int, orderID string) event.Event {
	e := o.History[i]
	e.Seq = i + 1
	e.Data.OrderID, e.Data.UserID, e.Data.PayAmount, e.Data.Currency = orderID, o.State.UserID, o.State.PayAmount, o.State.Currency
	return e
}

// Deliverable returns the whole history, for a service that may lack any of it.
// What has been trimmed is too little to tell anyone of, so it is marked as backfill.
func (o *Order) Deliverable(orderID string) []event.Event {
	events := make([]event.Event, len(o.History))
	for i := range events {
		events[i] = o.Event(i, orderID)
		events[i].Backfill = events[i].Backfill || i < o.Trimmed
	}
	return events
}
