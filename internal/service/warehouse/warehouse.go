// Package warehouse keeps a fulfilment task for each order, and counts the
// stock that is reserved, shipped and back on hand.
package warehouse

import (
	"orderflow/internal/event"
	"orderflow/internal/service"
)

// Name is the service's name in settings and groups.
const Name = "warehouse"

// New returns the service.
func New() service.Service {
	return service.New(service.Rules[task]{Handle: handle, Totals: totals})
}

func handle(t *task, e event.Event, _ *service.Effects) error {
	d := &e.Data
	switch e.Type {
	case event.OrderCreated, event.OrderAmended:
		t.Ready = d.PayOnDelivery
		if len(d.Items) > 0 {
			t.Lines = nil
			t.add(event.Counts(d.Items), func(l *line) *int64 { return &l.Quantity })
		}
	case event.OrderPaid:
		t.Ready, t.Cancelled = true, false // a payment that was made in time undoes a close
	case event.OrderShipped:
		t.Packages = append(t.Packages, d.PackageID)
		t.add(event.Counts(d.Items), func(l *line) *int64 { return &l.Shipped })
		t.settleReleases()
		t.restock(d)
	case event.OrderReceived:
		t.Received = true
	case event.OrderCancelled, event.OrderClosed:
		t.Cancelled = true
		t.restock(d)
	case event.OrderRefunded:
		t.Refunded += d.Amount
		t.FullyRefunded = t.FullyRefunded || d.EndsOrder(t.Refunded)
		t.add(d.Released(), func(l *line) *int64 { return &l.Released })
		t.restock(d)
	default:
	}
	return nil
}

func totals(t *task, add service.Adder) {
	for _, l := range t.Lines {
		add(reserved(l.SKU), t.reserved(l))
		add(shipped(l.SKU), l.Shipped)
	}
	for _, l := range t.Lines {
		if l.Restocked > 0 { // few lines are, and every event would pay for the others
			add(restocked(l.SKU), l.Restocked)
		}
	}
}

func reserved(sku string) service.Total  { return service.Total{Name: "reserved", Of: sku} }
func shipped(sku string) service.Total   { return service.Total{Name: "shipped", Of: sku} }
func restocked(sku string) service.Total { return service.Total{Name: "restocked", Of: sku} }
