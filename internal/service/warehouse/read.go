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

// Line is one product of a task.
type Line struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
	Reserved int64  `json:"reserved"`
	Shipped  int64  `json:"shipped"`
	// Released was refunded before it was shipped. Restocked was shipped, and is back on hand.
	Released  int64 `json:"released"`
	Restocked int64 `json:"restocked"`
}

// ReadFulfilment reads an order's task.
func ReadFulfilment(ctx context.Context, from service.Reader, orderID string) (Fulfilment, error) {
	stored, err := from.State(ctx, orderID)
	if err != nil {
		return Fulfilment{}, err
	}
	return FulfilmentOf(orderID, stored)
}

// FulfilmentOf returns the task in a stored state.
func FulfilmentOf(orderID string, stored []byte) (Fulfilment, error) {
	t, err := service.State[task](stored)
	if err != nil || len(stored) == 0 {
		return Fulfilment{}, err
	}
	f := Fulfilment{OrderID: orderID, Status: t.status(), Packages: t.Packages}
	for _, l := range t.Lines {
		f.Items = append(f.Items, Line{
			SKU: l.SKU, Quantity: max(l.Quantity, l.Shipped+l.Released), Reserved: t.reserved(l),
			Shipped: l.Shipped, Released: l.Released, Restocked: l.Restocked,
		})
	}
	return f, nil
}

// Stock is the count of one product.
type Stock struct {
	SKU      string `json:"sku"`
	OnHand   int64  `json:"onHand"`
	Reserved int64  `json:"reserved"`
	Shipped  int64  `json:"shipped"`
	// Restocked is the part of Shipped that has come back on hand.
	Restocked int64 `json:"restocked"`
	// Available is on hand and not reserved; BackOrdered is the reverse.
	Available   int64 `json:"available"`
	BackOrdered int64 `json:"backOrdered"`
}

// Supplies keeps, for each SKU, how much the warehouse has ever had: what is on
// hand and what is with buyers. Shipping and restocking leave that number as it is.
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
	sums, err := inv.Totals.Totals(ctx, reserved(sku), shipped(sku), restocked(sku))
	if err != nil {
		return Stock{}, err
	}
	supplied, err := inv.Supplies.Supplied(ctx, sku)
	s := Stock{SKU: sku, Reserved: sums[0], Shipped: sums[1], Restocked: sums[2]}
	s.OnHand = max(0, supplied-s.Shipped+s.Restocked)
	s.Available, s.BackOrdered = max(0, s.OnHand-s.Reserved), max(0, s.Reserved-s.OnHand)
	return s, err
}

// SetOnHand records a count of what is in the warehouse now.
func (inv Inventory) SetOnHand(ctx context.Context, sku string, onHand int64) error {
	sums, err := inv.Totals.Totals(ctx, shipped(sku), restocked(sku))
	if err != nil {
		return err
	}
	return inv.Supplies.SetSupplied(ctx, sku, onHand+sums[0]-sums[1])
}
