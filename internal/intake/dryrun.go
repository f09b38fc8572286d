package intake

import (
	"context"
	"iter"
	"slices"

	"orderflow/internal/order"
	"orderflow/internal/outbox"
)

// DryRun settles offers on orders in memory, and writes nothing.
type DryRun struct {
	stored *outbox.Orders
	orders map[string]*order.Order
}

// NewDryRun starts from the stored orders or, if that is nil, from none.
func NewDryRun(stored *outbox.Orders) *DryRun {
	return &DryRun{stored: stored, orders: map[string]*order.Order{}}
}

// Take returns the outcomes of the offers, and of the earlier ones that they free.
// An offer that waits has an outcome now, and another once it waits no longer.
func (r *DryRun) Take(ctx context.Context, offers []order.Offer) (outcomes []order.Outcome, err error) {
	if err := r.load(ctx, offers); err != nil {
		return nil, err
	}
	for _, offer := range offers {
		o := r.orders[offer.OrderID]
		if offer.Report != nil { // the rules do not need what would fill the memory
			e := &offer.Report.Command.Event
			e.Source = e.Source.WithoutUnread()
		}
		outcomes = append(outcomes, o.Take(offer, offer.Message.Stored, order.UnlimitedRoom)...)
		o.Held = slices.DeleteFunc(o.Held, func(f order.Offer) bool { return f.Fate() == order.Rejected })
	}
	return outcomes, nil
}

func (r *DryRun) load(ctx context.Context, offers []order.Offer) error {
	var missing []string
	for _, offer := range offers {
		if r.orders[offer.OrderID] == nil {
			r.orders[offer.OrderID], missing = &order.Order{ID: offer.OrderID}, append(missing, offer.OrderID)
		}
	}
	if r.stored == nil || len(missing) == 0 {
		return nil
	}
	stored, err := r.stored.Get(ctx, missing...)
	for i := range stored {
		stored[i].Held = nil // the dry run tells only of its own offers
		r.orders[missing[i]] = &stored[i]
	}
	return err
}

// Waiting lists the offers that still wait.
func (r *DryRun) Waiting() iter.Seq[order.Offer] {
	return func(yield func(order.Offer) bool) {
		for _, o := range r.orders {
			for _, offer := range o.Held {
				if !yield(offer) {
					return
				}
			}
		}
	}
}
