package inbox

import (
	"cmp"

	"orderflow/internal/order"
)

// Trim drops the receipts and in-app messages of old orders that the service is
// done with. The cursor and the handler's state stay.
func (s *Store) Trim(orderIDs []string, orders []order.Order) error {
	return cmp.Or(s.update(orderIDs, func(i int, e edit) {
		if len(e.Waiting) > 0 || e.Cursor != len(orders[i].History) {
			return
		}
		for _, past := range orders[i].Whole() {
			e.tx.UnindexPrefix(e.keys.Feed(), feedPrefix(past.Data.UserID, past.Time, e.orderID))
		}
		e.Receipts = nil
	})...)
}
