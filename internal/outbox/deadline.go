package outbox

import (
	"context"
	"errors"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// CloseOverdue closes the orders that are unpaid at their payBy. It closes none
// until the deployment has been taking commands for the grace period without a
// break, so that a payment which it could not take has time to come again.
//
// Nor does it get ahead of a payment that waits in a source: readUpTo returns the time up
// to which they have all been read.
//
// Each close is an ordinary command, so it cannot overwrite a payment at the same moment.
func (o *Orders) CloseOverdue(ctx context.Context, grace time.Duration, readUpTo func(context.Context) (event.Time, error)) (failure error) {
	cutoff, safe := o.availability.cutoff(grace)
	if !safe {
		return nil
	}
	first, err := o.db.Tally(ctx, store.Shard.Deadlines)
	if err != nil || first.Orders == 0 || first.Since > cutoff {
		return err
	}
	read, err := readUpTo(ctx)
	if err != nil {
		return err
	}
	cutoff = min(cutoff, read)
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
