package outbox

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// Quota is the room that is left for held offers, over all orders. A nil one has no limits.
type Quota struct{ Offers, Bytes atomic.Int64 }

func (q *Quota) room() order.Room {
	switch {
	case q == nil:
		return order.UnlimitedRoom
	case q.Offers.Load() > 0 && q.Bytes.Load() > 0:
		return order.LimitedRoom
	default:
		return order.NoRoom
	}
}

// take may count a change twice that has to run again. That errs on the safe side until the quota is measured anew.
func (q *Quota) take(before, after outline) {
	if q == nil {
		return
	}
	for i := range heldFates {
		q.Offers.Add(int64(before.held[i].count - after.held[i].count))
	}
	q.Bytes.Add(int64(before.heldBytes - after.heldBytes))
}

// HolderOf returns the id of the record that holds an offer. One that names no order has a record of its own.
func HolderOf(offer *order.Offer) string {
	if offer.OrderID == "" {
		return "message-" + offer.Fingerprint.String()
	}
	return offer.OrderID
}

// Offer settles the offers in the order given, and returns each one's outcome. After
// an error some may have been settled, and it is safe to offer them all again.
func (o *Orders) Offer(offers []order.Offer, quota *Quota) ([]order.Outcome, error) {
	if o.full() {
		return nil, ErrFull
	}
	ids, outcomes, events := make([]string, len(offers)), make([]order.Outcome, len(offers)), make([]int, len(offers))
	for i := range offers {
		ids[i] = HolderOf(&offers[i])
	}
	errs := o.update(o.table, ids, func(i int, ord *order.Order, tx *store.Tx) bool {
		before := outlineOf(ord)
		all := ord.Take(offers[i], tx.Now, quota.room())
		o.conclude(tx, all)
		after := reindex(tx, ord, before)
		quota.take(before, after)
		outcomes[i], events[i] = all[0], after.events-before.events
		return after != before || all[0].Fate == order.Waiting || all[0].Fate == order.Rejected // the cause may be new
	})
	for i, err := range errs {
		if errors.Is(err, store.ErrDamaged) && offers[i].OrderID != "" {
			outcomes[i], err = o.rejectApart(offers[i], err, quota)
		}
		if err != nil {
			return nil, err
		}
		o.backlog.Add(int64(events[i]))
	}
	return outcomes, nil
}

// rejectApart keeps an offer whose order cannot be read, so that its source can go on.
func (o *Orders) rejectApart(offer order.Offer, damage error, quota *Quota) (order.Outcome, error) {
	offer.OrderID, offer.Report, offer.Cause, offer.Detail = "", nil, "its order's record is damaged", damage.Error()
	outcomes, err := o.Offer([]order.Offer{offer}, quota)
	if err != nil {
		return order.Outcome{}, err
	}
	return outcomes[0], nil
}

// conclude publishes the events among some outcomes, and counts the offers that are over with.
func (o *Orders) conclude(tx *store.Tx, outcomes []order.Outcome) {
	for i := range outcomes {
		outcome := &outcomes[i]
		switch outcome.Fate {
		case order.Accepted:
			o.publishChecked(tx, &outcome.Event)
		case order.Duplicate, order.Ignored:
		default:
			continue
		}
		tx.Add(tx.Shard.IntakeStats(), string(outcome.Fate), 1)
	}
}

// publishChecked publishes an event that is in its order's history already.
func (o *Orders) publishChecked(tx *store.Tx, e *event.Event) {
	if err := o.publish(tx, e); err != nil {
		panic(err) // only bad UTF-8 or JSON cannot be encoded, and every field was read from good JSON
	}
	if e.Source != nil && e.Source.EventID != "" {
		tx.SetField(tx.Shard.Aliases(), e.Source.EventID, e.Data.OrderID)
	}
}

// Drop removes a held offer, unless its fate has changed, and logs an operator's action with that.
// A skip is for good.
func (o *Orders) Drop(offer *order.Offer, action store.Action) (dropped bool, err error) {
	errs := o.update(o.upkeep, []string{HolderOf(offer)}, func(_ int, ord *order.Order, tx *store.Tx) bool {
		before := outlineOf(ord)
		dropped = ord.Holds(offer.Fingerprint) == offer.Fate()
		if dropped {
			ord.Drop(offer.Fingerprint)
			if action.What == store.Skip {
				ord.Skipped = append(ord.Skipped, offer.Fingerprint)
			}
			reindex(tx, ord, before)
			tx.Record(action)
		}
		return dropped
	})
	return dropped, errs[0]
}

// Held lists the offers that have a fate, in pages. It leaves out the orders that come to hold one after it has begun.
func (o *Orders) Held(ctx context.Context, fate order.Fate) iter.Seq2[[]order.Offer, error] {
	return func(yield func([]order.Offer, error) bool) {
		for ids, err := range o.db.IndexedSoFar(ctx, holdingIndex(fate)) {
			var offers []order.Offer
			if err == nil {
				offers, err = o.HeldBy(ctx, fate, ids...)
			}
			if !yield(offers, err) || err != nil {
				return
			}
		}
	}
}

func holdingIndex(fate order.Fate) func(store.Shard) string {
	return func(shard store.Shard) string { return shard.Holding(string(fate)) }
}

// HeldBy returns the offers with a fate that some records hold.
func (o *Orders) HeldBy(ctx context.Context, fate order.Fate, ids ...string) (offers []order.Offer, err error) {
	orders, err := o.Get(ctx, ids...)
	for i := range orders {
		for _, offer := range orders[i].Held {
			if offer.Fate() == fate {
				offers = append(offers, offer)
			}
		}
	}
	return offers, err
}

// Holders counts the records that hold offers with a fate.
func (o *Orders) Holders(ctx context.Context, fate order.Fate) (store.Tally, error) {
	return o.db.Tally(ctx, holdingIndex(fate))
}

// OfferStats counts the offers that were accepted, duplicates or ignored, and those that wait or are rejected now.
type OfferStats struct {
	ByFate    map[order.Fate]int64
	HeldBytes int64
}

// OfferStats reads the counts.
func (o *Orders) OfferStats(ctx context.Context) (OfferStats, error) {
	replies, err := store.EachShard(ctx, o.db, o.db.Shards, func(pipe redis.Pipeliner, shard store.Shard) *redis.MapStringStringCmd {
		return pipe.HGetAll(ctx, shard.IntakeStats())
	})
	stats := OfferStats{ByFate: map[order.Fate]int64{}}
	for _, reply := range replies {
		for field, text := range reply.Val() {
			n, _ := strconv.ParseInt(text, 10, 64) // only Redis writes them
			if field == statHeldBytes {
				stats.HeldBytes += n
			} else {
				stats.ByFate[order.Fate(field)] += n
			}
		}
	}
	return stats, err
}

// CountIgnored counts messages that made no offer at all.
func (o *Orders) CountIgnored(ctx context.Context, n int) error {
	return o.db.Write(ctx, o.db.Shards[0], func(tx *store.Tx) { tx.Add(tx.Shard.IntakeStats(), string(order.Ignored), int64(n)) })
}
