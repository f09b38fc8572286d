package setup

import (
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/order"
	"orderflow/internal/service/warehouse"
)

// format1Order is an order in stored format 1. Its items had no metadata, and
// retention left of its first events only their ids, times and keys.
type format1Order struct {
	State   order.State    `cbor:"1,keyasint"`
	History []format1Event `cbor:"2,keyasint"`
	Trimmed int            `cbor:"3,keyasint"`
}

type format1Event struct {
	ID   event.ID   `cbor:"1,keyasint"`
	Type event.Type `cbor:"2,keyasint"`
	Time event.Time `cbor:"3,keyasint"`
	Data struct {
		event.Data

		Items []event.Count `cbor:"5,keyasint"`
	} `cbor:"5,keyasint"`
	TraceParent string `cbor:"6,keyasint"`
	Backfill    bool   `cbor:"7,keyasint"`
}

// format1Record is a service's record of an order in stored format 1. It had a copy of the
// order's state, and its receipts and waiting events had no sequence number if they came in the plain form.
type format1Record struct {
	inbox.Record

	Order order.State `cbor:"2,keyasint"`
}

// task returns the task in the warehouse's record. One that is missing or damaged has no items.
func (r *format1Record) task() warehouse.Fulfilment {
	state, _ := warehouse.FromFormat1(r.State)
	task, _ := warehouse.FulfilmentOf("", state)
	return task
}

// convertOrder gets the warehouse's record of the order, which may be empty.
func convertOrder(orderID string, old *format1Order, inWarehouse *format1Record) order.Order {
	o := order.Order{ID: orderID, Trimmed: old.Trimmed}
	for i, was := range old.History {
		e := event.Event{ID: was.ID, Type: was.Type, Time: was.Time, Data: was.Data.Data, TraceParent: was.TraceParent, Backfill: was.Backfill}
		e.Partial = i < old.Trimmed
		e.Data.Items, e.Data.PayAmount = event.ItemsOf(was.Data.Items), old.State.PayAmount
		if e.Type == event.OrderClosed && e.Data.Reason == order.OverdueReason {
			e.Data.PayBy = o.PayBy() // this marks the timer's close, which a payment that was made in time undoes
		}
		o.Record(e)
	}
	o.State = old.State // recording trimmed events cannot give it
	if old.Trimmed > 0 && old.State.Itemized {
		recoverItems(&o, inWarehouse.task())
	}
	return o
}

// recoverItems gives a trimmed order back the items that it was for, and those that
// it has not shipped. Format 1 dropped the latter at the receipt, though a package
// may follow that. The warehouse's task, which retention leaves whole, has both.
func recoverItems(o *order.Order, task warehouse.Fulfilment) {
	var ordered, unshipped []event.Count
	for _, line := range task.Items {
		ordered = append(ordered, event.Count{SKU: line.SKU, Quantity: line.Quantity})
		unshipped = append(unshipped, event.Count{SKU: line.SKU, Quantity: line.Quantity - line.Shipped})
	}
	// Only packages after the trimming still list their items.
	var shippedSince []event.Item
	for _, e := range o.History[o.Trimmed:] {
		shippedSince = append(shippedSince, e.Data.Items...)
	}
	droppedUnshipped := !slices.Contains([]order.Status{order.Created, order.Paid, order.Shipped}, statusAtTrimming(o))
	if droppedUnshipped && len(task.Packages) == o.State.Packages { // fewer if the warehouse skipped one
		o.State.Unshipped = event.Remove(unshipped, nil)
	}
	atTrimming := event.Counts(slices.Concat(event.ItemsOf(o.State.Unshipped), shippedSince))
	if len(ordered) == 0 && !slices.ContainsFunc(o.History[:o.Trimmed], isPackage) {
		ordered = atTrimming
	}
	o.History[0].Data.Items = event.ItemsOf(ordered)
	o.Checkpoint = &order.Checkpoint{Events: o.Trimmed, Unshipped: atTrimming}
}

func statusAtTrimming(o *order.Order) order.Status {
	var state order.State
	for i := range o.Trimmed {
		state.Apply(&o.History[i])
	}
	return state.Status
}

func isPackage(e event.Event) bool { return e.Type == event.OrderShipped }
