package outbox

import (
	"cmp"

	"orderflow/internal/order"
	"orderflow/internal/store"
)

// Trim cuts the orders down, except those that have had another event since they were read.
func (o *Orders) Trim(orders []order.Order) error {
	ids := make([]string, len(orders))
	for i := range orders {
		ids[i] = orders[i].ID
	}
	return cmp.Or(o.update(o.upkeep, ids, func(i int, ord *order.Order, tx *store.Tx) bool {
		if len(ord.History) != len(orders[i].History) {
			return false
		}
		ord.Trim()
		for _, e := range ord.History {
			if e.Source != nil && e.Source.EventID != "" {
				tx.DeleteField(tx.Shard.Aliases(), e.Source.EventID)
			}
		}
		tx.Unindex(tx.Shard.Activity(), ord.ID)
		return true
	})...)
}
