package outbox

import (
	"context"
	"errors"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// trackDeadline indexes an order with a payBy for as long as it is unpaid. A backfilled
// one is left out: its payment may come in the plain form, which no producer sees.
func trackDeadline(tx *store.Tx, o *order.Order, e event.Event) {
	switch payBy := o.History[0].Data.PayBy; {
	case payBy == 0 || o.History[0].Backfill:
	case e.Seq == 1:
		tx.Index(tx.Shard.Deadlines(), e.Data.OrderID, payBy)
	case e.Seq == 2:
		tx.Unindex(tx.Shard.Deadlines(), e.Data.OrderID)
	}
}

// CloseOverdue closes the orders that are unpaid at their payBy. Each close is
// an ordinary command, so of it and a payment at the same moment only one wins.
func (o *Orders) CloseOverdue(ctx context.Context) error {
	now, err := o.db.Now(ctx)
	if err != nil {
		return err
	}
	for _, shard := range o.db.Shards {
		for page, err := range o.db.Indexed(ctx, shard.Deadlines(), 0, now) {
			if err != nil {
				return err
			}
			commands := make([]order.Command, len(page.Members))
			for i, id := range page.Members {
				commands[i] = order.Command{Action: order.Close, Data: event.Data{OrderID: id, Reason: "unpaid at payBy"}}
			}
			for _, result := range o.Submit(commands, Origin{}) {
				if _, lost := errors.AsType[*order.ConflictError](result.Err); result.Err != nil && !lost {
					return result.Err
				}
			}
		}
	}
	return nil
}
