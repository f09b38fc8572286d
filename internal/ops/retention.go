package ops

import (
	"cmp"
	"context"

	"orderflow/internal/order"
	"orderflow/internal/store"
)

// Trim shrinks the orders that have had no activity for retention.after and that
// every service has handled. It is safe to repeat, and to interrupt.
func (d *Deployment) Trim(ctx context.Context) error {
	now, err := d.DB.Now(ctx)
	if err != nil {
		return err
	}
	orders := store.NewTable[order.Order](d.DB, store.Shard.Orders, store.EvenWhenFull)
	for _, shard := range d.DB.Shards {
		for page, err := range d.DB.Indexed(ctx, shard.Activity(), 0, now.Add(-d.Config.Retention.After)) {
			if err == nil {
				err = d.trim(ctx, orders, page.Members)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Deployment) trim(ctx context.Context, table *store.Table[order.Order], candidates []string) error {
	orders, err := table.Get(ctx, candidates...)
	if err != nil {
		return err
	}
	busy := make([]bool, len(candidates))
	for _, service := range d.services {
		records, err := service.Records(ctx, candidates...)
		if err != nil {
			return err
		}
		for i := range records {
			busy[i] = busy[i] || records[i].Cursor < len(orders[i].History) || len(records[i].Waiting) > 0
		}
	}
	var ids []string
	var done []order.Order
	for i, id := range candidates {
		if !busy[i] {
			ids, done = append(ids, id), append(done, orders[i])
		}
	}
	// The services go first: finding their messages takes the whole history.
	for _, service := range d.services {
		if err := service.Trim(ids, done); err != nil {
			return err
		}
	}
	return cmp.Or(table.Update(ids, func(i int, o *order.Order, tx *store.Tx) bool {
		if len(o.History) != len(done[i].History) {
			return false
		}
		o.Trim()
		tx.Unindex(tx.Shard.Activity(), ids[i])
		return true
	})...)
}
