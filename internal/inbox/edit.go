package inbox

import (
	"slices"

	"orderflow/internal/store"
)

// edit is a change to one record, within a transaction.
type edit struct {
	*Record

	orderID string
	tx      *store.Tx
	keys    store.InboxKeys
}

// update changes the orders' records, and keeps the indexes and counts that
// mirror them in step. See store.Table.Update.
func (s *Store) update(orderIDs []string, change func(i int, e edit)) []error {
	return s.table.Update(orderIDs, func(i int, r *Record, tx *store.Tx) bool {
		e := edit{Record: r, orderID: orderIDs[i], tx: tx, keys: s.shards[tx.Shard.Index]}
		before := r.outline()
		change(i, e)
		after := r.outline()
		e.reindex(before, after)
		return before != after
	})
}

// outline differs whenever a record has changed.
type outline struct {
	hold                     Hold
	receipts, waiting, edits int
}

func (r *Record) outline() outline {
	return outline{r.Hold, len(r.Receipts), len(r.Waiting), r.edits}
}

func (e edit) reindex(before, after outline) {
	was, is := before.hold, after.hold
	if is.Due == 0 && was.Due != 0 {
		e.tx.Unindex(e.keys.Due(), e.orderID)
	} else if is.Due != was.Due {
		e.tx.Index(e.keys.Due(), e.orderID, is.Due)
	}
	if is.Reason != was.Reason && slices.Contains(Stuck, was.Reason) {
		e.tx.Unindex(e.keys.Held(string(was.Reason)), e.orderID)
	}
	if (is.Reason != was.Reason || is.Since != was.Since) && slices.Contains(Stuck, is.Reason) {
		e.tx.Index(e.keys.Held(string(is.Reason)), e.orderID, is.Since)
	}
	e.count(waitingStat(was.Reason), -before.waiting)
	e.count(waitingStat(is.Reason), after.waiting)
}

// Reindex brings a service's indexes and counts in step with a record that a migration has rewritten.
func Reindex(tx *store.Tx, service, orderID string, before, after *Record) {
	e := edit{Record: after, orderID: orderID, tx: tx, keys: tx.Shard.Inbox(service)}
	e.wake()
	e.reindex(before.outline(), after.outline())
}

func (e edit) count(stat string, n int) {
	if n != 0 {
		e.tx.Add(e.keys.Stats(), stat, int64(n))
	}
}
