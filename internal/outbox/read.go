package outbox

import (
	"context"
	"iter"

	"orderflow/internal/order"
	"orderflow/internal/store"
)

// Get reads orders. One that does not exist has no history.
func (o *Orders) Get(ctx context.Context, ids ...string) ([]order.Order, error) {
	orders, err := o.table.Get(ctx, ids...)
	for i := range orders {
		orders[i].Env, orders[i].ID = o.db.Env, ids[i]
	}
	return orders, err
}

// Read is Get for many callers who each want one order. Those that arrive together
// share one round trip.
func (o *Orders) Read(id string) (found order.Order, err error) {
	errs := o.update(o.upkeep, []string{id}, func(_ int, ord *order.Order, _ *store.Tx) bool {
		found = *ord
		return false
	})
	return found, errs[0]
}

// IDs lists the orders of a shard, in pages.
func (o *Orders) IDs(ctx context.Context, shard store.Shard) iter.Seq2[[]string, error] {
	return o.table.IDs(ctx, shard)
}
