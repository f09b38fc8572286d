package ops

import (
	"cmp"
	"context"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// retention is one pass of Trim.
type retention struct {
	*Deployment

	cutoff event.Time
}

// Trim shrinks the orders that have had no activity for retention.after and that
// every service has handled. It is safe to repeat, and to interrupt.
func (d *Deployment) Trim(ctx context.Context) (failure error) {
	now, err := d.DB.Now(ctx)
	if err != nil {
		return err
	}
	services, err := activeServices(ctx, d.Config, d.DB.Conn) // one may be newer than this process
	if err != nil {
		return err
	}
	r := retention{Deployment: New(d.Config, d.DB, d.admin, services), cutoff: now.Add(-d.Config.Retention.After)}
	for _, shard := range d.DB.Shards {
		for page, err := range d.DB.Indexed(ctx, shard.Activity(), 0, r.cutoff) {
			if err == nil {
				err = r.trim(ctx, page.Members)
			}
			failure = cmp.Or(failure, err) // one damaged record must not keep all later orders whole
		}
	}
	return failure
}

func (r retention) trim(ctx context.Context, candidates []string) error {
	ids, done, err := r.finished(ctx, candidates)
	if err != nil {
		return err
	}
	// The services go first: finding their messages takes the whole history.
	for _, service := range r.services {
		if err := service.Trim(ids, done); err != nil {
			return err
		}
	}
	return r.orders.Trim(done)
}

// finished picks the orders that are old and that no service still needs. The index
// learns of an event only some time after its send.
func (r retention) finished(ctx context.Context, candidates []string) (ids []string, done []order.Order, err error) {
	orders, err := r.orders.Get(ctx, candidates...)
	if err != nil {
		return nil, nil, err
	}
	records, err := recordsOf(ctx, r.services, candidates...)
	if err != nil {
		return nil, nil, err
	}
	for i, id := range candidates {
		needed := slices.ContainsFunc(orders[i].History, func(e event.Event) bool { return e.Time > r.cutoff })
		for s := range records {
			record := &records[s][i]
			needed = needed || record.Cursor < len(orders[i].History) || len(record.Waiting) > 0
		}
		if !needed {
			ids, done = append(ids, id), append(done, orders[i])
		}
	}
	return ids, done, nil
}
