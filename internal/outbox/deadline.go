package outbox

import (
	"context"
	"errors"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// trackDeadline indexes an order with a payBy for as long as it is unpaid. A backfilled
// one is left out: its payment may come in the plain form, which no producer sees.
func trackDeadline(tx *store.Tx, o *order.Order, e *event.Event, was order.Status) {
	switch unpaid := o.State.Status == order.Created; {
	case o.History[0].Backfill:
	case unpaid && e.Data.PayBy != 0:
		tx.Index(tx.Shard.Deadlines(), o.ID, e.Data.PayBy)
	case !unpaid && was == order.Created && o.PayBy() != 0:
		tx.Unindex(tx.Shard.Deadlines(), o.ID)
	}
}

// CloseOverdue closes the orders that are unpaid at their payBy. It closes none
// until the deployment has been taking commands for the grace period without a
// break, so that a payment which it could not take has time to come again.
//
// Each close is an ordinary command, so it cannot overwrite a payment at the same moment.
func (o *Orders) CloseOverdue(ctx context.Context, grace time.Duration) (failure error) {
	cutoff, safe := o.availability.cutoff(grace)
	if !safe {
		return nil
	}
	for _, shard := range o.db.Shards {
		for page, err := range o.db.Indexed(ctx, shard.Deadlines(), 0, cutoff) {
			if err != nil {
				return err
			}
			if _, safe := o.availability.cutoff(grace); !safe {
				return failure
			}
			failure = errors.Join(failure, o.close(page.Members, cutoff))
		}
	}
	return failure
}

func (o *Orders) close(orderIDs []string, cutoff event.Time) error {
	commands := make([]order.Command, len(orderIDs))
	for i, id := range orderIDs {
		commands[i] = order.CloseIfOverdue(id, cutoff)
	}
	for _, result := range o.Submit(commands, Origin{}) {
		if _, movedOn := errors.AsType[*order.ConflictError](result.Err); result.Err != nil && !movedOn {
			return result.Err
		}
	}
	return nil
}
