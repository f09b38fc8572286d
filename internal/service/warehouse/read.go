package warehouse

import (
	"context"

	"orderflow/internal/service"
)

// Fulfilment is an order's task. Its status is empty until the warehouse has
// heard of the order.
type Fulfilment struct {
	OrderID  string   `json:"orderId"`
	Status   Status   `json:"status"`
	Items    []Line   `json:"items"`
	Packages []string `json:"packages"`
}

// ReadFulfilment reads an order's task.
func ReadFulfilment(ctx context.Context, from service.Reader, orderID string) (Fulfilment, error) {
	stored, err := from.State(ctx, orderID)
	if err != nil {
		return Fulfilment{}, err
	}
	t, err := service.State[task](stored)
	return Fulfilment{OrderID: orderID, Status: t.Status, Items: t.Lines, Packages: t.Packages}, err
}

// Stock is the count of one product.
type Stock struct {
	SKU      string `json:"sku"`
	OnHand   int64  `json:"onHand"`
	Reserved int64  `json:"reserved"`
	Shipped  int64  `json:"shipped"`
	// Available is on hand and not reserved; BackOrdered is the reverse.
	Available   int64 `json:"available"`
	BackOrdered int64 `json:"backOrdered"`
}

// Supplies keeps, for each SKU, how much the warehouse has ever had: what is on
// hand and what has been shipped. Shipping leaves that number as it is.
type Supplies interface {
	Supplied(ctx context.Context, sku string) (int64, error)
	SetSupplied(ctx context.Context, sku string, quantity int64) error
}

// Inventory reads and sets stock.
type Inventory struct {
	Totals   service.Reader
	Supplies Supplies
}

// Stock reads a product's stock.
func (inv Inventory) Stock(ctx context.Context, sku string) (Stock, error) {
	sums, err := inv.Totals.Totals(ctx, reserved(sku), shipped(sku))
	if err != nil {
		return Stock{}, err
	}
	supplied, err := inv.Supplies.Supplied(ctx, sku)
	s := Stock{SKU: sku, Reserved: sums[0], Shipped: sums[1]}
	s.OnHand = max(0, supplied-s.Shipped)
	s.Available, s.BackOrdered = max(0, s.OnHand-s.Reserved), max(0, s.Reserved-s.OnHand)
	return s, err
}

// SetOnHand records a count of what is in the warehouse now.
func (inv Inventory) SetOnHand(ctx context.Context, sku string, onHand int64) error {
	sums, err := inv.Totals.Totals(ctx, shipped(sku))
	if err != nil {
		return err
	}
	return inv.Supplies.SetSupplied(ctx, sku, onHand+sums[0])
}
