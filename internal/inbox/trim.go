package inbox

import (
	"cmp"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// old is the status of an order whose state has gone with its receipts. It
// allows no step, so a plain-form event waits rather than take effect twice.
const old order.Status = "old"

// reopen readies a record for a new event. Until then a trimmed one stores no
// status, which would be a good part of its size.
func (r *Record) reopen() {
	if r.Cursor > 0 && len(r.Receipts) == 0 {
		r.Order.Status = old
	}
}

// PlainSince reports whether the service has handled a step in the plain form after a time.
func (r *Record) PlainSince(t event.Time) bool {
	return slices.ContainsFunc(r.Receipts, func(receipt Receipt) bool { return receipt.Seq == 0 && receipt.Time > t })
}

// Trim drops the receipts and in-app messages of old orders that the service is
// done with. The cursor and the handler's state stay. So does what the plain
// form needs, where that is read.
func (s *Store) Trim(orderIDs []string, orders []order.Order) error {
	return cmp.Or(s.update(orderIDs, func(i int, e edit) {
		if len(e.Waiting) > 0 || e.Cursor != len(orders[i].History) {
			return
		}
		e.edits++
		for _, past := range orders[i].Whole() {
			e.tx.UnindexPrefix(e.keys.Feed(), feedPrefix(past.Data.UserID, past.Time, e.orderID))
		}
		for k, receipt := range e.Receipts {
			if receipt.Seq == 0 {
				e.tx.UnindexPrefix(e.keys.Feed(), feedPrefix(e.Order.UserID, receipt.Time, e.orderID))
			}
			e.Receipts[k] = Receipt{EventID: receipt.EventID, Seq: receipt.Seq, Key: receipt.Key, Outcome: receipt.Outcome}
		}
		if s.decoder.PlainForm == nil && !slices.ContainsFunc(e.Receipts, func(r Receipt) bool { return r.Seq == 0 }) {
			e.Receipts, e.Order = nil, order.State{}
		}
	})...)
}
