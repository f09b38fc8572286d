package contract_test

import (
	"time"

	"orderflow/internal/event"
)

// goldenEvents says what each golden message means, by its file's name. Files
// of the same name mean the same in every version.
func goldenEvents() map[string]event.Event {
	at := event.TimeOf(time.Date(2027, 1, 2, 6, 0, 0, 123e6, time.UTC))
	items := []event.Item{{SKU: "TEA-1", Quantity: 2}, {SKU: "茶杯", Quantity: 1}}
	const reason = `买家说 "ok"`

	minimal := func(t event.Type, seq int, d event.Data) event.Event {
		d.OrderID, d.UserID, d.PayAmount, d.Currency = "O10001", "U10001", 19900, "CNY"
		return event.Event{ID: "evt_7c9e6679-7425-40de-944b-e07fc1f90ae7", Type: t, Time: at, Seq: seq, Data: d}
	}
	full := func(t event.Type, seq int, d event.Data) event.Event {
		e := minimal(t, seq, d)
		e.TraceParent, e.Backfill = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01", true
		return e
	}
	return map[string]event.Event{
		"OrderCreated.minimal.json": minimal(event.OrderCreated, 1, event.Data{}),
		"OrderCreated.full.json": full(event.OrderCreated, 1, event.Data{
			Items: items, Phone: "+8613800000000", PayBy: event.TimeOf(time.Date(2027, 1, 2, 6, 30, 0, 0, time.UTC)),
		}),
		"OrderPaid.minimal.json":      minimal(event.OrderPaid, 2, event.Data{}),
		"OrderPaid.full.json":         full(event.OrderPaid, 2, event.Data{PaymentID: "PAY1"}),
		"OrderShipped.minimal.json":   minimal(event.OrderShipped, 3, event.Data{PackageID: "PKG1"}),
		"OrderShipped.full.json":      full(event.OrderShipped, 3, event.Data{PackageID: "PKG1", Items: items}),
		"OrderReceived.minimal.json":  minimal(event.OrderReceived, 4, event.Data{}),
		"OrderReceived.full.json":     full(event.OrderReceived, 4, event.Data{Reason: reason}),
		"OrderCancelled.minimal.json": minimal(event.OrderCancelled, 2, event.Data{}),
		"OrderCancelled.full.json":    full(event.OrderCancelled, 2, event.Data{Reason: reason}),
		"OrderClosed.minimal.json":    minimal(event.OrderClosed, 2, event.Data{}),
		"OrderClosed.full.json":       full(event.OrderClosed, 2, event.Data{Reason: reason}),
		"OrderRefunded.minimal.json":  minimal(event.OrderRefunded, 5, event.Data{RefundID: "R1", Amount: 5000}),
		"OrderRefunded.full.json":     full(event.OrderRefunded, 5, event.Data{RefundID: "R1", Amount: 5000}),
	}
}
