package outbox

import (
	"context"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// trackOverpayments indexes an order for as long as its buyer is owed an overpayment.
func trackOverpayments(tx *store.Tx, o *order.Order, e *event.Event) {
	switch {
	case e.Type == event.OrderOverpaid && o.Owed() == e.Data.Amount: // nothing was owed before
		tx.Index(tx.Shard.Overpaid(), o.ID, e.Time)
	case e.Type == event.OrderOverpaymentReturned && o.Owed() == 0:
		tx.Unindex(tx.Shard.Overpaid(), o.ID)
	}
}

// Overpaid counts the orders with an overpayment that has not been returned in full.
func (o *Orders) Overpaid(ctx context.Context) (store.Tally, error) {
	return o.db.Tally(ctx, store.Shard.Overpaid)
}
