package outbox

import (
	"cmp"
	"errors"
	"slices"

	"orderflow/internal/order"
	"orderflow/internal/store"
)

// Extension is an order whose history a migration has made longer.
type Extension struct {
	Order order.Order
	// From is how many events the stored order has.
	From int
	// Lacked holds the sequence numbers of the new events that a running service is still to get.
	Lacked []int
}

// Extend stores the extended orders. It publishes only the events that are lacked.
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
		before := outlineOf(ord)
		ord.State, ord.History = extensions[i].Order.State, extensions[i].Order.History
		for _, e := range ord.Events()[before.events:] {
			if slices.Contains(extensions[i].Lacked, e.Seq) {
				o.publishChecked(tx, &e)
			} else {
				tx.Digest(tx.Shard.Accepted(), &e)
			}
			tx.IndexLatest(tx.Shard.Activity(), ord.ID, e.Time)
		}
		reindex(tx, ord, before)
		return true
	})
	return cmp.Or(cmp.Or(errs...), cmp.Or(moved...))
}
