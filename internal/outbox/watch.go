package outbox

import (
	"context"
	"maps"
	"slices"

	"orderflow/internal/store"
)

// Watch follows some orders' accepted events until the broker has them.
type Watch struct {
	orders *Orders
	// last is the newest entry that each shard had at the start. A shard
	// leaves the map once that entry has gone.
	last map[store.Shard]store.EntryID
}

// Watch starts to follow what has been accepted for the orders so far.
func (o *Orders) Watch(ctx context.Context, orderIDs []string) (*Watch, error) {
	shards := map[store.Shard]bool{}
	for _, id := range orderIDs {
		shards[o.db.ShardOf(id)] = true
	}
	last, err := o.ends(ctx, slices.Collect(maps.Keys(shards)), newestEntry)
	return &Watch{orders: o, last: last}, err
}

// Refresh looks at the outbox again.
func (w *Watch) Refresh(ctx context.Context) error {
	heads, err := w.orders.ends(ctx, slices.Collect(maps.Keys(w.last)), oldestEntry)
	if err != nil {
		return err
	}
	maps.DeleteFunc(w.last, func(shard store.Shard, last store.EntryID) bool {
		head, waiting := heads[shard]
		return !waiting || head.After(last)
	})
	return nil
}

// Published reports whether the broker is known to have the order's events.
func (w *Watch) Published(orderID string) bool {
	_, waiting := w.last[w.orders.db.ShardOf(orderID)]
	return !waiting
}
