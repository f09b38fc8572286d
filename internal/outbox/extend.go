package outbox

import (
	"cmp"
	"errors"

	"orderflow/internal/order"
	"orderflow/internal/store"
)

// Extension is an order whose history a migration has made longer.
type Extension struct {
	Order order.Order
	// From is how many events the stored order has.
	From int
}

// Extend stores the extended orders. It publishes only the events that are no
// backfill, since every service has had the others.
func (o *Orders) Extend(extensions []Extension) error {
	ids, moved := make([]string, len(extensions)), make([]error, len(extensions))
	for i := range extensions {
		ids[i] = extensions[i].Order.ID
	}
	errs := o.update(o.upkeep, ids, func(i int, ord *order.Order, tx *store.Tx) bool {
		if len(ord.History) != extensions[i].From {
			moved[i] = errors.New("another setup is migrating the same orders")
			return false
		}
		before, held := outlineOf(ord), ord.Held
		*ord = extensions[i].Order
		ord.Held = held
		for _, e := range ord.Events()[before.events:] {
			if e.Backfill {
				tx.Digest(tx.Shard.Accepted(), &e)
			} else {
				o.publishChecked(tx, &e)
			}
			tx.IndexLatest(tx.Shard.Activity(), ord.ID, e.Time)
		}
		reindex(tx, ord, before)
		return true
	})
	return cmp.Or(cmp.Or(errs...), cmp.Or(moved...))
}
