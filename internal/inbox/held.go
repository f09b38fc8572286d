package inbox

import (
	"cmp"
	"context"
	"iter"

	"orderflow/internal/store"
)

// Held is an order and the service's record of it.
type Held struct {
	OrderID string
	Record  Record
}

// Held lists the orders that are held for one of the Stuck reasons, in pages.
// It leaves out those that come to be held after it has begun.
func (s *Store) Held(ctx context.Context, reason Reason) iter.Seq2[[]Held, error] {
	return func(yield func([]Held, error) bool) {
		for ids, err := range s.db.IndexedSoFar(ctx, s.heldIndex(reason)) {
			var records []Record
			if err == nil {
				records, err = s.Records(ctx, ids...)
			}
			var held []Held
			for i, record := range records {
				if record.Hold.Reason == reason {
					held = append(held, Held{ids[i], record})
				}
			}
			if !yield(held, err) || err != nil {
				return
			}
		}
	}
}

func (s *Store) heldIndex(reason Reason) func(store.Shard) string {
	return func(shard store.Shard) string { return s.shards[shard.Index].Held(string(reason)) }
}

// Tally counts the orders that are held for one of the Stuck reasons.
func (s *Store) Tally(ctx context.Context, reason Reason) (store.Tally, error) {
	return s.db.Tally(ctx, s.heldIndex(reason))
}

// Retry has a replica try the orders again at once, with a clean slate.
func (s *Store) Retry(orders []Held, by store.Operator) (done []bool, err error) {
	return s.operate(orders, by.Did(store.Retry), func(e edit, _ *store.Action) bool {
		if e.Hold.Reason != Parked && e.Hold.Reason != Retrying {
			return false
		}
		e.Hold.become(Retrying, e.tx.Now)
		e.Hold.Due, e.Hold.Strikes = e.tx.Now, 0
		return true
	})
}

// Skip moves each order past the event that holds it, with no effects.
func (s *Store) Skip(orders []Held, by store.Operator) (done []bool, err error) {
	return s.operate(orders, by.Did(store.Skip), func(e edit, action *store.Action) bool {
		if !e.Hold.concernsFirst() && e.Waiting[0].Seq > e.Cursor+1 { // what holds the order is the event that it lacks
			e.AddReceipt(Receipt{Seq: e.Cursor + 1, Time: e.tx.Now, Replica: by.Name, Outcome: Skipped})
			e.Hold, action.Subject = Hold{}, "a missing event"
		} else {
			action.Body = e.Waiting[0].Message.Body
			e.finish(Skipped, by.Name, e.tx.Now)
		}
		e.count(statHandled, 1)
		e.wake()
		return true
	})
}

// operate acts on each order that is still held as the operator saw it, and
// that no worker is busy with. So two operators cannot skip two events.
func (s *Store) operate(orders []Held, action store.Action, act func(edit, *store.Action) bool) ([]bool, error) {
	ids := make([]string, len(orders))
	for i, o := range orders {
		ids[i] = o.OrderID
	}
	done := make([]bool, len(orders))
	errs := s.update(ids, func(i int, e edit) {
		seen := &orders[i].Record
		busy := e.Hold.Lease != 0 && e.Hold.Due > e.tx.Now
		if done[i] = len(e.Waiting) > 0 && !busy && len(e.Receipts) == len(seen.Receipts) && e.Hold.Reason == seen.Hold.Reason; !done[i] {
			return
		}
		entry := action
		entry.Service, entry.OrderID, entry.Subject = s.Service, e.orderID, string(e.Waiting[0].EventID)
		if done[i] = act(e, &entry); done[i] {
			e.tx.Record(entry)
		}
	})
	return done, cmp.Or(errs...)
}

// wake has a replica look at the order's waiting events, unless something else holds them.
func (e edit) wake() {
	if len(e.Waiting) > 0 && !e.Hold.concernsFirst() {
		e.Hold = Hold{Reason: Woken, Since: e.tx.Now, Due: e.tx.Now}
	}
}
