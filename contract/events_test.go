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
	// everything has each optional field that its type can have.
	everything := func(t event.Type, seq int, d event.Data) event.Event {
		d.PayOnDelivery, d.OccurredAt, d.Metadata = true, at-123, `{"shopId":1234567890123456789,"note":"放门口"}`
		return full(t, seq, d)
	}
	lines := []event.Item{{SKU: "TEA-1", Quantity: 2, Metadata: `{"price":99.50}`}}
	returned, payBy := []event.Count{{SKU: "TEA-1", Quantity: 1}}, at-123+1800_000
	const phone, changed = "+8613800000000", "OrderAddressChanged"
	return map[string]event.Event{
		"OrderCreated.metadata.json":   everything(event.OrderCreated, 1, event.Data{Items: lines}),
		"OrderPaid.metadata.json":      everything(event.OrderPaid, 3, event.Data{Phone: phone}),
		"OrderShipped.metadata.json":   everything(event.OrderShipped, 3, event.Data{PackageID: "PKG1", Items: lines}),
		"OrderReceived.metadata.json":  everything(event.OrderReceived, 4, event.Data{}),
		"OrderCancelled.metadata.json": everything(event.OrderCancelled, 3, event.Data{Returned: returned, Restock: true}),
		"OrderClosed.metadata.json":    everything(event.OrderClosed, 2, event.Data{PayBy: payBy}),
		"OrderRefunded.metadata.json": everything(event.OrderRefunded, 5, event.Data{
			RefundID: "R1", Items: lines, Returned: returned, Restock: true, Emptied: true, Reason: reason,
		}),

		"OrderShipped.overtaken.json": minimal(event.OrderShipped, 4, event.Data{PackageID: "PKG1", Items: items, Returned: returned, Restock: true}),
		"OrderAmended.minimal.json":   minimal(event.OrderAmended, 2, event.Data{AmendID: "A1"}),
		"OrderAmended.full.json":      everything(event.OrderAmended, 2, event.Data{AmendID: "A1", Items: lines, PayBy: payBy}),
		"OrderOverpaid.minimal.json":  minimal(event.OrderOverpaid, 3, event.Data{PaymentID: "PAY2", Amount: 19900}),
		"OrderOverpaid.full.json":     everything(event.OrderOverpaid, 3, event.Data{PaymentID: "PAY2", Amount: 19900}),
		"OrderOverpaymentReturned.minimal.json": minimal(event.OrderOverpaymentReturned, 4, event.Data{
			RefundID: "R1", PaymentID: "PAY2", Amount: 19900,
		}),
		"OrderOverpaymentReturned.full.json": everything(event.OrderOverpaymentReturned, 4, event.Data{
			RefundID: "R1", PaymentID: "PAY2", Amount: 19900, Reason: reason,
		}),
		"OwnEvent.minimal.json": minimal(changed, 2, event.Data{Ref: "1"}),
		"OwnEvent.full.json":    everything(changed, 2, event.Data{Ref: "1"}),

		"OrderCreated.minimal.json": minimal(event.OrderCreated, 1, event.Data{}),
		"OrderCreated.full.json": full(event.OrderCreated, 1, event.Data{
			Items: items, Phone: phone, PayBy: event.TimeOf(time.Date(2027, 1, 2, 6, 30, 0, 0, time.UTC)),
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
