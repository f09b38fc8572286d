// Package warehouse keeps a fulfilment task for each order, and counts the
// stock that is reserved and shipped.
package warehouse

import (
	"orderflow/internal/event"
	"orderflow/internal/service"
)

// Name is the service's name in settings and groups.
const Name = "warehouse"

// Status is how far a task has come.
type Status string

// The statuses of a task.
const (
	AwaitingPayment Status = "awaiting_payment"
	Ready           Status = "ready"
	PartlyShipped   Status = "partly_shipped"
	Shipped         Status = "shipped"
	Done            Status = "done"
	Cancelled       Status = "cancelled"
)

type task struct {
	Status   Status   `cbor:"1,keyasint,omitempty"`
	Lines    []Line   `cbor:"2,keyasint,omitempty"`
	Packages []string `cbor:"3,keyasint,omitempty"`
	Refunded int64    `cbor:"4,keyasint,omitempty"`
}

// Line is one product of a task.
type Line struct {
	_        struct{} `cbor:",toarray"`
	SKU      string   `json:"sku"`
	Quantity int64    `json:"quantity"`
	Reserved int64    `json:"reserved"`
	Shipped  int64    `json:"shipped"`
}

// New returns the service.
func New() service.Service {
	return service.New(service.Rules[task]{Handle: handle, Totals: totals})
}

func handle(t *task, e event.Event, _ *service.Effects) error {
	switch e.Type {
	case event.OrderCreated:
		t.Status = AwaitingPayment
		for _, item := range event.MergeItems(e.Data.Items) {
			t.Lines = append(t.Lines, Line{SKU: item.SKU, Quantity: item.Quantity})
		}
	case event.OrderPaid:
		t.Status = Ready
		for i := range t.Lines {
			t.Lines[i].Reserved = t.Lines[i].Quantity
		}
	case event.OrderShipped:
		before := t.Status
		t.ship(e.Data.PackageID, e.Data.Items)
		// In the plain form a package can come after the end.
		if before == Done || before == Cancelled && t.Status != Shipped {
			t.Status = before
		}
	case event.OrderReceived:
		t.Status = Done
	case event.OrderCancelled, event.OrderClosed:
		t.Status = Cancelled
	case event.OrderRefunded:
		if t.Refunded += e.Data.Amount; t.Refunded >= e.Data.PayAmount {
			t.release()
		}
	}
	return nil
}

func (t *task) ship(packageID string, items []event.Item) {
	packed := make(map[string]int64, len(items))
	for _, item := range items {
		packed[item.SKU] += item.Quantity
	}
	t.Status, t.Packages = Shipped, append(t.Packages, packageID)
	for i := range t.Lines {
		line := &t.Lines[i]
		line.Shipped += packed[line.SKU]
		line.Reserved = max(0, line.Reserved-packed[line.SKU])
		if line.Shipped < line.Quantity {
			t.Status = PartlyShipped
		}
	}
}

// release gives up whatever has not left the warehouse.
func (t *task) release() {
	for i := range t.Lines {
		t.Lines[i].Reserved = 0
	}
	if t.Status != Shipped && t.Status != Done {
		t.Status = Cancelled
	}
}

func totals(t *task, add service.Adder) {
	for _, line := range t.Lines {
		add(reserved(line.SKU), line.Reserved)
		add(shipped(line.SKU), line.Shipped)
	}
}

func reserved(sku string) service.Total { return service.Total{Name: "reserved", Of: sku} }
func shipped(sku string) service.Total  { return service.Total{Name: "shipped", Of: sku} }
